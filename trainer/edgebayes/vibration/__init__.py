"""From recordings to windows, features and a model; and simulated recordings."""

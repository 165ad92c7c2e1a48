"""The runtime on a device: building its firmware, emulating it and talking to it."""

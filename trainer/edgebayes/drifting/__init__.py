"""Tells when a model has gone stale. See docs/drift.md."""

"""Fits models of text: cutting, counting, refining, pruning and packing its terms."""

"""Models of sparse features, of which there may be millions: count, select, refine."""

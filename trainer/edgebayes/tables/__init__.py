"""Models of tables: columns, their counts, likelihoods from those, refinement, and the blob."""

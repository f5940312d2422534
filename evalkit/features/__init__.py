"""Fast kernels for tokens, n-grams, feature matrices and per-class sums."""

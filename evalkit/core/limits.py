"""The documented size limits. Exceeding one raises an error that names it."""

MIB = 2**20
GIB = 2**30

CLASSES = 10_000
COLUMNS = 100_000
FEATURES = 100_000_000
ROW_BYTES = 16 * MIB
UNPACKED_BYTES = 4 * GIB
UNPACKED_RATIO = 200
SPLITS = 100_000
TUNING_CANDIDATES = 1_000
DOMAINS = 50

SLICES = 50
COMPARED_CLASSES = 500
"""Past these, a column's rarest values, or the rarest classes, are compared as one slice."""

DENSE_BYTES = 2 * GIB
"""The largest dense copy that is made of a sparse matrix."""

SCORE_BYTES = 512 * MIB
"""Past this, a system keeps the scores of each row's true and top classes only."""

RESAMPLED_ROWS = 200_000
"""The most test rows for a bootstrap or permutation test that must rescore each resample."""

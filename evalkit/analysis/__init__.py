"""From a run to numbers: scores, confidence intervals, tests and checks."""

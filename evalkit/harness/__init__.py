"""Pipelines × splits → predictions."""

from evalkit.harness.copies import rows_of
from evalkit.harness.experiment import Resuming, Settings, run_plans
from evalkit.harness.folds import folds_of, given_fold, population
from evalkit.harness.tuning import Tuning

__all__ = [
    "Resuming",
    "Settings",
    "Tuning",
    "folds_of",
    "given_fold",
    "population",
    "rows_of",
    "run_plans",
]

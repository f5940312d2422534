"""Confidence intervals and hypothesis tests on plain numbers. Differences are a minus b."""

from evalkit.stats.bootstrap import paired_bootstrap, paired_permutation
from evalkit.stats.cross_validation_tests import (
    bayesian_t,
    corrected_t,
    five_by_two_f,
    five_by_two_t,
    paired_t,
)
from evalkit.stats.jackknife import group_jackknife
from evalkit.stats.mcnemar_tango import MCNEMAR_METHODS, cochran_q, mcnemar, tango_interval
from evalkit.stats.multiple_comparisons import benjamini_hochberg, holm
from evalkit.stats.power_analysis import Plan, power
from evalkit.stats.proportion_intervals import (
    ALTERNATIVES,
    INTERVAL_METHODS,
    binomial_test,
    f1_interval,
    proportion_interval,
)
from evalkit.stats.rank_tests import Friedman, friedman, nemenyi, wilcoxon
from evalkit.stats.results import Difference, Estimate, Posterior, Significance
from evalkit.stats.roc_auc import DeLong, delong

__all__ = [
    "ALTERNATIVES",
    "INTERVAL_METHODS",
    "MCNEMAR_METHODS",
    "DeLong",
    "Difference",
    "Estimate",
    "Friedman",
    "Plan",
    "Posterior",
    "Significance",
    "bayesian_t",
    "benjamini_hochberg",
    "binomial_test",
    "cochran_q",
    "corrected_t",
    "delong",
    "f1_interval",
    "five_by_two_f",
    "five_by_two_t",
    "friedman",
    "group_jackknife",
    "holm",
    "mcnemar",
    "nemenyi",
    "paired_bootstrap",
    "paired_permutation",
    "paired_t",
    "power",
    "proportion_interval",
    "tango_interval",
    "wilcoxon",
]

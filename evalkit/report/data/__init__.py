"""Results as plain data: the JSON report. What is undefined is None."""

from evalkit.report.data.comparison import FORMAT, comparison_data, heading, pair_data, system_data
from evalkit.report.data.estimates import change_data, estimate_data

__all__ = [
    "FORMAT",
    "change_data",
    "comparison_data",
    "estimate_data",
    "heading",
    "pair_data",
    "system_data",
]

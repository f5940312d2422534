"""Whatever a command does, one function here does."""

from evalkit.api.comparing import compare
from evalkit.api.judging import compare_predictions
from evalkit.api.learning import curve
from evalkit.api.looking import splits, tokens
from evalkit.api.predicting import predict
from evalkit.api.ranking import rank
from evalkit.api.reopening import load_report
from evalkit.api.transferring import transfer
from evalkit.report import Report

__all__ = [
    "Report",
    "compare",
    "compare_predictions",
    "curve",
    "load_report",
    "predict",
    "rank",
    "splits",
    "tokens",
    "transfer",
]

"""Whatever a command does, one function here does."""

from evalkit.api.comparing import compare
from evalkit.api.looking import splits, tokens
from evalkit.api.predicting import predict
from evalkit.api.reopening import load_report
from evalkit.report import Report

__all__ = ["Report", "compare", "load_report", "predict", "splits", "tokens"]

"""Whatever a command does, one function here does."""

from evalkit.api.compare import compare
from evalkit.api.look import splits, tokens
from evalkit.api.predict import predict
from evalkit.api.reopen import load_report
from evalkit.report import Report

__all__ = ["Report", "compare", "load_report", "predict", "splits", "tokens"]

"""Metrics, each of which computes a score and its jackknife from predictions."""

from evalkit.metrics.counting import Counting as Counting
from evalkit.metrics.losses import Loss as Loss

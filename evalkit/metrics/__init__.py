"""Metrics: predictions in, a value and its jackknife out."""

from evalkit.metrics.counting import Counting as Counting
from evalkit.metrics.losses import Loss as Loss

"""Metrics: arrays of predictions in, a value and its jackknife out."""

from evalkit.metrics import confusion, losses, ranking
from evalkit.metrics.counting import Counting
from evalkit.metrics.losses import Loss
from evalkit.metrics.measurement import Undefined
from evalkit.metrics.metric import Metric

BUILT_IN: tuple[type[Metric], ...] = (
    confusion.Accuracy,
    confusion.BalancedAccuracy,
    confusion.Precision,
    confusion.Recall,
    confusion.F1,
    confusion.MacroPrecision,
    confusion.MacroRecall,
    confusion.MacroF1,
    confusion.WeightedF1,
    confusion.MicroF1,
    confusion.Mcc,
    confusion.Kappa,
    ranking.RocAuc,
    ranking.MicroRocAuc,
    ranking.AveragePrecision,
    losses.LogLoss,
    losses.Brier,
)

__all__ = ["BUILT_IN", "Counting", "Loss", "Metric", "Undefined"]

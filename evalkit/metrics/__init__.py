"""Metrics: arrays of predictions in, a value and its jackknife out."""

from evalkit.metrics import classification, losses, roc_auc
from evalkit.metrics.base import Metric
from evalkit.metrics.counting import Counting
from evalkit.metrics.losses import Loss
from evalkit.metrics.measurement import Undefined

BUILT_IN: tuple[type[Metric], ...] = (
    classification.Accuracy,
    classification.BalancedAccuracy,
    classification.Precision,
    classification.Recall,
    classification.F1,
    classification.MacroPrecision,
    classification.MacroRecall,
    classification.MacroF1,
    classification.WeightedF1,
    classification.MicroF1,
    classification.Mcc,
    classification.Kappa,
    roc_auc.RocAuc,
    roc_auc.MicroRocAuc,
    roc_auc.AveragePrecision,
    losses.LogLoss,
    losses.Brier,
)

__all__ = ["BUILT_IN", "Counting", "Loss", "Metric", "Undefined"]

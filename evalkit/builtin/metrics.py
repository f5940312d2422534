"""Registers the built-in metrics."""

from evalkit.metrics import classification as labels
from evalkit.metrics import losses, roc_auc
from evalkit.plugin import Metric, hookimpl

CLASSIFICATION_METRICS: tuple[type[Metric], ...] = (
    *(labels.Accuracy, labels.BalancedAccuracy, labels.Precision, labels.Recall, labels.F1),
    *(labels.MacroPrecision, labels.MacroRecall, labels.MacroF1, labels.WeightedF1, labels.MicroF1),
    *(labels.Mcc, labels.Kappa),
    *(roc_auc.RocAuc, roc_auc.MicroRocAuc, roc_auc.AveragePrecision),
    *(losses.LogLoss, losses.Brier),
)


@hookimpl
def evalkit_metrics() -> list[type]:
    return list(CLASSIFICATION_METRICS)

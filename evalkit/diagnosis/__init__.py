"""Why: whether an experiment was sound, where its systems differ, and what more data would do."""

from evalkit.diagnosis.diagnosed import Diagnosis, diagnose
from evalkit.diagnosis.giveaways import giveaways, reads_columns
from evalkit.diagnosis.learning import LearningCurves
from evalkit.diagnosis.transfer import Transfer

__all__ = ["Diagnosis", "LearningCurves", "Transfer", "diagnose", "giveaways", "reads_columns"]

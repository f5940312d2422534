"""From a run to its verdict, whoever made the predictions."""

from evalkit.analysis.evaluation import check, evaluate
from evalkit.analysis.ranking import Ranking, rank
from evalkit.analysis.results import Evaluation

__all__ = ["Evaluation", "Ranking", "check", "evaluate", "rank"]

"""The unit of work that can run anywhere: some plans that share their features, on one fold."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from uuid import UUID, uuid4

from evalkit.errors import ComponentError
from evalkit.harness.corpus import Corpus
from evalkit.harness.notices import Notice, noticed
from evalkit.harness.trial import Keep, Trial
from evalkit.harness.tuning import Tuning
from evalkit.plugin.pipeline import Plan
from evalkit.run import Fit, Fold, Predictions, Seconds


@dataclass(frozen=True)
class Outcome:
    """Of one plan on one fold."""

    tested: Predictions
    trained: Predictions | None
    fit: Fit
    seconds: Seconds
    notices: frozenset[Notice] = field(default_factory=frozenset)


@dataclass(frozen=True, eq=False)
class Job:
    corpus: Corpus
    plans: Sequence[Plan]
    folds: Sequence[Fold]
    tuning: Tuning
    keep: Keep
    keep_trained: Keep | None
    """None when the training rows are not scored."""
    key: UUID = field(default_factory=uuid4)

    def __call__(self, fold: int, plans: Sequence[int]) -> list[Outcome | str]:
        """For each of these plans, its outcome or the reason that it failed."""
        trial = Trial(self.corpus, self.folds[fold])
        outcomes: list[Outcome | str] = []
        for plan in plans:
            try:
                outcomes.append(self._outcome(self.plans[plan], trial, first=fold == 0))
            except ComponentError as error:
                outcomes.append(str(error))
            except MemoryError:
                outcomes.append("It ran out of memory. Try fewer features, or fewer --jobs.")
        return outcomes

    def _outcome(self, plan: Plan, trial: Trial, *, first: bool) -> Outcome:
        with noticed() as notices:
            start = time.perf_counter()
            tuned = len(plan.candidates) > 1
            pipeline = self.tuning.best(plan, trial.side) if tuned else plan.candidates[0]
            tuning = time.perf_counter() - start
            fitted = trial.fit(pipeline)
            start = time.perf_counter()
            tested = trial.predict(fitted, self.keep)
            seconds = Seconds(fit=tuning + fitted.seconds, predict=time.perf_counter() - start)
            trained = None
            if self.keep_trained and trial.side.fold.repeat == 0:
                trained = trial.predict_training_rows(fitted, self.keep_trained)
        chosen = dict(getattr(fitted.model, "chosen", None) or {})
        fit = Fit(dict(pipeline.tuned), chosen, trial.strongest(fitted) if first else {})
        return Outcome(tested, trained, fit, seconds, frozenset(notices))

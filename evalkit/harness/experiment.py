"""Runs every plan on every fold, doing shared work once."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from evalkit import limits
from evalkit.dataset import Inputs
from evalkit.errors import ComponentError
from evalkit.finding import Finding
from evalkit.harness.corpus import Corpus
from evalkit.harness.extraction import Extractor
from evalkit.harness.job import Job
from evalkit.harness.ledger import Ledger
from evalkit.harness.trial import Keep
from evalkit.harness.tuning import Tuning
from evalkit.harness.workers import Workers
from evalkit.plugin import Task
from evalkit.plugin.pipeline import Extraction, Plan
from evalkit.run import Fold, Rows, System


@dataclass(frozen=True)
class Settings:
    task: Task
    """With all of the data's classes."""
    tuning: Tuning
    jobs: int
    train_scores: bool = False
    all_scores: bool = False
    """Keep every class's scores, whatever memory they take."""
    progress: Callable[[int], None] = lambda fits: None
    """Told of each batch of fits that is done."""


def run_plans(
    inputs: Inputs, rows: Rows, plans: Sequence[Plan], folds: Sequence[Fold], settings: Settings
) -> tuple[tuple[System, ...], tuple[Finding, ...]]:
    """A system for each plan, and what training noticed."""
    ledgers = [Ledger(plan, len(folds), settings.progress) for plan in plans]
    sharing: defaultdict[tuple[Extraction, ...], list[Ledger]] = defaultdict(list)
    for ledger in ledgers:
        sharing[ledger.plan.extractions].append(ledger)

    with Workers(settings.jobs) as workers:
        run = partial(_run_sharing, Extractor(inputs, workers.map), workers, rows, folds, settings)
        # While one set of plans is being extracted, the workers fit another.
        leaders = ThreadPoolExecutor(settings.jobs + (settings.jobs > 1))
        try:
            list(leaders.map(run, sharing.values()))
        finally:
            leaders.shutdown(wait=False, cancel_futures=True)
    findings = tuple(finding for ledger in ledgers for finding in ledger.findings())
    return tuple(ledger.system() for ledger in ledgers), findings


def _run_sharing(
    extractor: Extractor,
    workers: Workers,
    rows: Rows,
    folds: Sequence[Fold],
    settings: Settings,
    ledgers: list[Ledger],
) -> None:
    """Run plans that read the same extractions."""
    try:
        extracted = {each: extractor.features(each) for each in ledgers[0].plan.extractions}
    except ComponentError as error:
        for ledger in ledgers:
            ledger.fail(0, str(error))
        return
    for ledger in ledgers:
        ledger.shared = sum(each.seconds for each in extracted.values())

    def keep(scored: int) -> Keep:
        fits = settings.all_scores or scored * len(rows.classes) * 8 <= limits.SCORE_BYTES
        return "scores" if fits else "summary"

    features = {extraction: timed.value for extraction, timed in extracted.items()}
    trained = sum(fold.train_size for fold in folds if fold.repeat == 0)
    job = Job(
        Corpus(features, rows.labels, rows.units, settings.task),
        [ledger.plan for ledger in ledgers],
        folds,
        settings.tuning,
        keep(sum(len(fold.test) for fold in folds)),
        keep(trained) if settings.train_scores else None,
    )

    def work(fold: int, batch: list[int]) -> None:
        plans = [plan for plan in batch if ledgers[plan].wants(fold)]
        if plans:
            outcomes = (job if job.plans[plans[0]].threads else partial(workers.alone, job))(
                fold, plans
            )
            for plan, outcome in zip(plans, outcomes, strict=True):
                ledgers[plan].record(fold, outcome)

    batches = _batches(job.plans, together=len(folds) >= 2 * workers.count)
    tasks = [
        workers.submit(partial(work, f, batch)) for f in range(len(folds)) for batch in batches
    ]
    for task in tasks:
        task.result()


def _batches(plans: Sequence[Plan], *, together: bool) -> list[list[int]]:
    """Plans share a fold's featurizing, unless there are too few folds to keep the cores busy."""
    batches: defaultdict[object, list[int]] = defaultdict(list)
    for number, plan in enumerate(plans):
        key = (plan.threads, plan.candidates[0].transformers) if together else number
        batches[key].append(number)
    return list(batches.values())

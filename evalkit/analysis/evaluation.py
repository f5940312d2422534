"""From a run to its evaluation."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from evalkit.analysis import inference
from evalkit.analysis.checks.caveats import caveats, class_note
from evalkit.analysis.comparisons import Judge
from evalkit.analysis.design import Design, Layout
from evalkit.analysis.performance import Scored, performance, score
from evalkit.analysis.requirements import Claim
from evalkit.analysis.results import Comparison, Evaluated, Evaluation, Requirement
from evalkit.analysis.significance_tests import check_test
from evalkit.core.errors import UsageError
from evalkit.core.options import IntervalOptions, TestOptions
from evalkit.core.parameters import refuse_unknown
from evalkit.core.run import Fold, Run, System
from evalkit.metrics import Metric
from evalkit.metrics.measurement import Undefined

_THREADED_ROWS = range(50_000, 4_000_000)
"""Below this, threads only wait for each other; above it, each would need too much memory."""


def check_test_options(
    folds: Sequence[Fold], names: Sequence[str], metric: Metric, judging: TestOptions
) -> None:
    """Refuses options that cannot work, before any training. `names` includes the baselines'."""
    least, most = metric.bounds
    if judging.margin is not None and judging.margin >= most - least:
        raise UsageError(
            f"--margin {judging.margin:g} covers every possible difference in {metric.name}. "
            "For one point, write 0.01."
        )
    if judging.significance is not None:
        check_test(judging.significance, Layout.of(folds), metric)
    for text in judging.require:
        Claim.parse(text, names, judging.margin)


def evaluate(
    run: Run,
    metrics: Sequence[Metric],
    scoring: IntervalOptions,
    judging: TestOptions,
    jobs: int = 1,
) -> Evaluation:
    """Scores every system by all the metrics, and judges them by the one that `scoring` names."""
    named = {metric.name: metric for metric in metrics}
    asked = scoring.metric.replace("-", "_").rpartition("__")[2]
    refuse_unknown([asked], named, "metric")
    metric, level = named[asked], scoring.level
    everyone = (*run.systems, *run.baselines)
    check_test_options(run.folds, [system.name for system in everyone], metric, judging)

    design = Design.of(run)
    finished = [system for system in everyone if system.error is None]
    with ThreadPoolExecutor(jobs if len(design.samples[0]) in _THREADED_ROWS else 1) as pool:
        results = pool.map(partial(score, design, metrics=metrics, decisive=metric), finished)
        scored = {id(each.system): each for each in results}
    systems, baselines = (
        [scored[id(system)] for system in group if system.error is None]
        for group in (run.systems, run.baselines)
    )
    judge = Judge(design, metric, level, judging, run.provenance.seed)
    pairs = judge.all_pairs(systems)
    floor = next((each for each in baselines if not isinstance(each.decisive, Undefined)), None)

    def evaluated(system: System, baseline: Scored | None = None) -> Evaluated:
        if (own := scored.get(id(system))) is None:
            return Evaluated(system, None)
        gain = judge.gain(own, baseline) if baseline else None
        return Evaluated(system, performance(design, own, level, judging.against), gain)

    judged = tuple(evaluated(system, floor) for system in run.systems)
    method = inference.described(design, metric)
    if tests := sorted(
        {pair.test for pair in pairs if judging.significance and pair.p is not None}
    ):
        method = f"{' and '.join(tests)} for pairs; otherwise {method}"
    return Evaluation(
        run=run,
        metric=metric.name,
        higher_is_better=metric.higher_is_better,
        level=level,
        folds=design.layout.folds,
        repeats=len(design.layout.repeats),
        method=method + "; Holm over all pairs" * (len(pairs) > 1),
        verdict=judge.sentences.verdict(judged, pairs),
        systems=judged,
        baselines=tuple(map(evaluated, run.baselines)),
        comparisons=pairs,
        findings=(*run.findings, *caveats(design, metric, judging.significance, pairs, level)),
        percent=frozenset(each.name for each in metrics if each.percent),
        requirements=_requirements(judge, everyone, [*baselines, *systems], pairs),
        class_note=class_note(design),
    )


def _requirements(
    judge: Judge, everyone: Sequence[System], scored: Sequence[Scored], pairs: Sequence[Comparison]
) -> tuple[Requirement, ...]:
    names, named = [each.name for each in everyone], {each.system.name: each for each in scored}

    def outcome(text: str) -> Requirement:
        claim = Claim.parse(text, names, judge.judging.margin)
        pair = next((each for each in pairs if {each.a, each.b} == {claim.new, claim.old}), None)
        if pair is None and claim.new in named and claim.old in named:
            pair = judge.gain(named[claim.new], named[claim.old])
        return claim.outcome(pair, judge.sentences)

    return tuple(map(outcome, judge.judging.require))

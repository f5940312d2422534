"""The calculators of `evalkit stats`."""

import dataclasses
import json
from typing import Annotated, Any, Literal

import typer

import evalkit
from evalkit.cli.options_to_flags import SETTINGS, command
from evalkit.core.errors import UsageError

app = typer.Typer(**SETTINGS, no_args_is_help=True)
Correct = Annotated[int, typer.Argument(metavar="K", help="The number of correct predictions.")]
Tested = Annotated[int, typer.Argument(metavar="N", help="The number of test rows.")]
Level = Annotated[float, typer.Option(metavar="F", help="The confidence level.")]
Format = Annotated[Literal["text", "json"], typer.Option(help="What goes to standard output.")]


@app.callback()
def _stats() -> None:
    """Compute confidence intervals and tests from counts.

    \b
    Example:
      evalkit stats interval 81 100
    """


def _print(result: Any, format: str, sentence: str) -> None:
    typer.echo(json.dumps(dataclasses.asdict(result)) if format == "json" else sentence)


@app.command()
@command()
def interval(
    k: Correct,
    n: Tested,
    method: Annotated[
        str,
        typer.Option(
            metavar="NAME", help="wilson, clopper-pearson, jeffreys, agresti-coull or wald."
        ),
    ] = "wilson",
    level: Level = 0.95,
    format: Format = "text",
) -> None:
    """The confidence interval of a proportion, such as an accuracy.

    \b
    Example:
      evalkit stats interval 81 100 --method clopper-pearson
    """
    found = evalkit.stats.proportion_interval(k, n, method=method, level=level)
    bounds = f"{found.low:.4f} to {found.high:.4f}"
    _print(found, format, f"{found.value:.4f} ({level * 100:g}% CI {bounds}; {found.method})")


@app.command()
@command()
def binomial(
    k: Correct,
    n: Tested,
    p: Annotated[float | None, typer.Argument(metavar="[P]", help="The same as --against.")] = None,
    against: Annotated[
        float | None, typer.Option(metavar="F", help="The value to test against.")
    ] = None,
    alternative: Annotated[
        str, typer.Option(metavar="NAME", help="two-sided, greater or less.")
    ] = "two-sided",
    format: Format = "text",
) -> None:
    """The exact test of a proportion against a value.

    \b
    Example:
      evalkit stats binomial 85 100 --against 0.8
    """
    values = [value for value in (p, against) if value is not None]
    if len(values) != 1:
        raise UsageError("Give the one value to test against, as in --against 0.8.")
    found = evalkit.stats.binomial_test(k, n, values[0], alternative=alternative)
    _print(found, format, f"{k:,} of {n:,} against {values[0]:g}, {alternative}: {_p(found)}")


@app.command()
@command()
def mcnemar(
    only_a: Annotated[int, typer.Argument(metavar="ONLY_A", help="Rows that only A got right.")],
    only_b: Annotated[int, typer.Argument(metavar="ONLY_B", help="Rows that only B got right.")],
    method: Annotated[str, typer.Option(metavar="NAME", help="mid-p, exact or chi2.")] = "mid-p",
    format: Format = "text",
) -> None:
    """McNemar's test of two systems on one test set.

    \b
    Example:
      evalkit stats mcnemar 25 11
    """
    found = evalkit.stats.mcnemar(only_a, only_b, method=method)
    _print(found, format, f"Only A right: {only_a:,}; only B right: {only_b:,}; {_p(found)}")


@app.command()
@command()
def power(
    difference: Annotated[
        float | None, typer.Option(metavar="F", help="The accuracy difference to detect.")
    ] = None,
    rows: Annotated[int | None, typer.Option(metavar="N", help="The number of test rows.")] = None,
    disagreement: Annotated[
        float,
        typer.Option(metavar="F", help="The share of rows that exactly one system gets right."),
    ] = 0.15,
    power: Annotated[float, typer.Option(metavar="F", help="The chance of detecting it.")] = 0.8,
    folds: Annotated[
        int | None, typer.Option(metavar="K", help="Plan for k folds, not one test set.")
    ] = None,
    level: Level = 0.95,
    format: Format = "text",
) -> None:
    """Power analysis: the sample size, the minimum detectable difference, or the power.

    \b
    Example:
      evalkit stats power --difference 0.02 --disagreement 0.1
    """
    plan = evalkit.stats.power(
        disagreement=disagreement,
        difference=difference,
        rows=rows,
        power=power,
        level=level,
        folds=folds,
    )
    sentence = (
        f"{plan.rows:,} rows detect a difference of {plan.difference:.4g} with probability "
        f"{plan.power:.2f}, if the systems disagree on {plan.disagreement:.4g} of the rows."
    )
    _print(plan, format, sentence)


def _p(found: Any) -> str:
    value = "p < 1e-300" if found.p < 1e-300 else f"p = {found.p:.4g}"
    return f"{value} ({found.method})"

"""How naive Bayes's cost grows with the rows, and what the engine adds for a plain token step.

    EVALKIT_DATA=... python benchmarks/scaling.py [growth] [step]

Exits with status 1 if ten times the rows cost over 12 times as much, or the step over 10% more.
"""

import sys
import tempfile
from pathlib import Path

import inputs
from measuring import measure
from run import EVALKIT, NAIVE_BAYES

STEP = """
from evalkit.plugin import TokenStep, hookimpl

class Same(TokenStep):
    def replace(self, token):
        return token

@hookimpl
def evalkit_preprocessors():
    return [Same]
"""


def cost(folder, data, *arguments):
    return measure(
        *EVALKIT, "compare", inputs.made(data, folder), *arguments, "--split", "round-robin"
    )


def growth(folder):
    met, before = True, None
    for data in ("tweets_160k.csv", "tweets.csv", "tweets_16m.csv"):
        now = cost(folder, data, *NAIVE_BAYES)
        grown = (now.seconds / before.seconds, now.mib / before.mib) if before else (1, 1)
        print(
            f"{data}: {now.seconds:.1f} s ({grown[0]:.1f}×), {now.mib:,.0f} MiB ({grown[1]:.1f}×)"
        )
        met, before = met and max(grown) <= 12, now
    return met


def step(folder):
    (plugin := folder / "step.py").write_text(STEP)
    stepped = [*(each.replace("+words", "+same+words") for each in NAIVE_BAYES), "--plugin", plugin]
    runs = [
        [cost(folder, "tweets.csv", *each).seconds for each in (NAIVE_BAYES, stepped)]
        for _ in range(5)
    ]
    without, with_step = map(min, zip(*runs, strict=True))
    print(f"A token step: {with_step:.2f} s against {without:.2f} s, the best of five each")
    return with_step <= 1.1 * without


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        studies = [
            each for each in (growth, step) if each.__name__ in (sys.argv[1:] or [each.__name__])
        ]
        met = [each(Path(scratch)) for each in studies]
    sys.exit(0 if all(met) else 1)

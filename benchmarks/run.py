"""Runs each workload beside its peer, checks that the answers agree, and prints the ratios.

    EVALKIT_DATA=... python benchmarks/run.py [NAME...]

Both sides are timed as whole processes, once each. All workloads take about twenty minutes, and
need the machine to themselves. Exits with status 1 if answers disagree or a target is missed.
"""

import json
import os
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import inputs
import numpy as np
import polars as pl
from measuring import measure
from tabulate import tabulate

from evalkit.builtin.preprocessors import Stopwords

PEERS = Path(__file__).with_name("peers.py")
EVALKIT = (sys.executable, "-m", "evalkit")
SKLEARN_WORDS = r"tokenize(pattern=r'[\p{L}\p{N}_]{2,}')"
NAIVE_BAYES = (f"{SKLEARN_WORDS}+words+nb", f"{SKLEARN_WORDS}+words(ngrams=2)+nb")


@dataclass(frozen=True)
class Workload:
    data: str
    pipelines: tuple[str, ...]
    peer: str
    target: float = 1
    """How many times faster evalkit must be."""
    within: float = 0.002
    """How far its accuracy may fall below the peer's. At 0, every prediction must be the same."""
    folds: int = 10
    peer_share: float = 1
    """The share of the job that the peer is timed on."""
    command: str = "compare"


WORKLOADS = {
    "A": Workload("tweets.csv", NAIVE_BAYES, "unigrams_and_bigrams", 60, within=0),
    "A-hashing": Workload("tweets.csv", NAIVE_BAYES, "hashing", 5),
    "B": Workload("tweets_200k.csv", ("words(ngrams=2)+tfidf+logistic",), "bigram_logistic", 6),
    "C": Workload("tweets.csv", ("words(ngrams=2, binary=true)+sgd",), "fast_text", 2.5),
    "tuning": Workload(
        "tweets_200k.csv",
        ("nb(alpha=tune(0.1, 0.3, 1, 3, 10))",),
        "grid_search",
        100,
        peer_share=0.1,
    ),
    "curve": Workload(
        "tweets_200k.csv", ("stopwords+stem+nb",), "learning_curve", 30, command="curve"
    ),
    "reviews": Workload("reviews.csv", NAIVE_BAYES, "unigrams_and_bigrams", 5, within=0),
    "sms": Workload("sms.csv", ("nb", "tfidf+logistic"), "bayes_and_logistic"),
    "chars": Workload(
        "tweets_200k.csv", ("whitespace+lowercase+chars(4)+nb",), "characters", 5, folds=2
    ),
    "stemming": Workload("tweets_200k.csv", ("stopwords+stem+nb",), "stemming"),
    "long": Workload("long.csv", ("nb",), "naive_bayes"),
    "svm": Workload("tweets_50k.csv", ("words(ngrams=2)+tfidf+svm",), "linear_svm"),
    "77-classes": Workload("intents.csv", ("tfidf+logistic(C=10)",), "logistic"),
    "1000-classes": Workload("classes.csv", ("nb",), "naive_bayes"),
    "20-systems": Workload(
        "sms.csv", tuple(f"nb({n / 10})" for n in range(1, 21)), "twenty_systems"
    ),
    "leave-one-out": Workload("tweets_1k.csv", ("nb",), "leave_one_out", folds=1000),
    "wide-table": Workload("wide.csv", ("logistic",), "table"),
    "pixels-logistic": Workload(
        "fashion_20k.npz", ("scale+logistic(C=0.01)",), "pixels_logistic", folds=4
    ),
    "pixels-svm": Workload("fashion_5k.npz", ("svm(kernel=rbf)",), "pixels_svm", folds=4),
    "pixels-knn": Workload("fashion_20k.npz", ("knn",), "pixels_knn", folds=4),
    "pixels-forest": Workload("fashion_5k.npz", ("forest",), "pixels_forest", folds=4),
}


def arguments(work, folder):
    split = ["--split", "round-robin", "--folds", work.folds]
    return [*EVALKIT, work.command, inputs.made(work.data, folder), *work.pipelines, *split]


def agreement(work, folder, theirs):
    """Whether the answers agree, and how. It takes a second run of evalkit, which is not timed."""
    if work.command == "curve":
        report = json.loads(measure(*arguments(work, folder), "--format", "json").output)
        ours = np.array([report["systems"][0]["points"][-1]["test"]["value"]])
        theirs = theirs[None]
    else:
        measure(*arguments(work, folder), "--save-predictions", folder / "ours.csv")
        saved = pl.read_csv(folder / "ours.csv", infer_schema=False)
        answered = theirs[0] != ""
        mine, theirs = (
            saved.select(pl.nth(range(4, saved.width))).to_numpy().T[:, answered],
            theirs[:, answered],
        )
        if (differ := np.count_nonzero(mine != theirs)) == 0 or not work.within:
            return differ == 0, f"{differ:,} of {mine.size:,} predictions differ"
        ours, theirs = (
            (each == saved["label"].to_numpy()[answered]).mean(axis=1) for each in (mine, theirs)
        )
    worst = np.argmin(ours - theirs)
    return ours[worst] >= theirs[
        worst
    ] - work.within, f"accuracy {ours[worst]:.4f} against {theirs[worst]:.4f}"


def compare(name, work, folder):
    ours = measure(*arguments(work, folder))
    peer = measure(
        sys.executable, PEERS, work.peer, inputs.made(work.data, folder), folder / "theirs.npy"
    )
    agrees, how = agreement(work, folder, np.load(folder / "theirs.npy"))
    seconds = peer.seconds / work.peer_share
    met = agrees and seconds / ours.seconds >= work.target
    ratios = f"{seconds / ours.seconds:.1f}×", f"{ours.mib / peer.mib:.0%}"
    return [name, f"{ours.seconds:.1f} s", f"{seconds:.1f} s", *ratios, how, "yes" if met else "NO"]


def main(names):
    rows, os.environ["STOP_WORDS"] = [], " ".join(Stopwords().words)  # For the peers.
    with tempfile.TemporaryDirectory() as folder:
        measure(*EVALKIT, "compare", "example:tickets")  # Warms the file cache.
        for name in names or WORKLOADS:
            rows.append(compare(name, WORKLOADS[name], Path(folder)))
            print(*rows[-1], sep="  ", file=sys.stderr)
    headers = ["workload", "evalkit", "peer", "faster", "memory", "answers", "met"]
    print(tabulate(rows, headers, "github"))
    return int(any(row[-1] == "NO" for row in rows))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

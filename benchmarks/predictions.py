"""Comparing prediction files: speed beside SciPy's bootstrap, and memory on ten million rows.

    python benchmarks/predictions.py [speed] [memory] [--resamples 300] [--rows 10000000]

The files are synthetic and seeded. evalkit is measured as a whole command. It exits with 1 if a
target is missed.
"""

import argparse
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl

CLASSES, RESAMPLES = 10, 9_999
SPEEDUP, PEAK_GIB = 100, 2


def answers(rows):
    """True classes, and two systems that are right about 80% and 81% of the time."""
    random = np.random.default_rng(0)
    truth = random.integers(CLASSES, size=rows)
    guesses = random.integers(CLASSES, size=(2, rows))
    return truth, *np.where(random.random((2, rows)) < [[0.78], [0.79]], truth, guesses)


def uuids(rows):
    digits = np.frombuffer(b"0123456789abcdef", np.uint8)
    text = digits[np.random.default_rng(1).integers(16, size=(rows, 36), dtype=np.uint8)]
    text[:, [8, 13, 18, 23]] = ord("-")
    return pl.Series(text.view("S36").ravel()).cast(pl.String)


def write(folder, rows, suffix):
    """A file for each system, each in an order of its own."""
    truth, *systems = answers(rows)
    ids, names = uuids(rows), pl.Series([f"class_{k}" for k in range(CLASSES)])
    paths = [Path(folder, name + suffix) for name in "ab"]
    for seed, (path, said) in enumerate(zip(paths, systems, strict=True)):
        frame = pl.DataFrame({"id": ids, "label": names[truth], "prediction": names[said]})
        frame = frame.sample(fraction=1, shuffle=True, seed=seed)
        frame.write_csv(path) if suffix == ".csv" else frame.write_parquet(path)
    return paths, [int((said == truth).sum()) for said in systems]


def compared(paths):
    """The command's report, its seconds and its peak resident GiB."""
    options = ["--metric", "macro_f1", "--format", "json"]
    command = [sys.executable, "-m", "evalkit", "compare", "--predictions", *paths, *options]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        report = json.load(process.stdout)
        peak = os.wait4(process.pid, 0)[2].ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return report, time.perf_counter() - start, peak / 2**30


def speed(folder, options):
    from scipy.stats import bootstrap
    from sklearn.metrics import f1_score

    def gap(truth, a, b):
        return f1_score(truth, a, average="macro") - f1_score(truth, b, average="macro")

    paths, _ = write(folder, 100_000, ".csv")
    report, ours, _ = sorted((compared(paths) for _ in range(3)), key=lambda run: run[1])[1]
    found, arrays = report["comparisons"][0]["difference"], answers(100_000)
    assert abs(found["value"] - gap(*arrays)) < 1e-12

    # The percentile method, since the default would add a jackknife over all 100,000 rows.
    settings = {"paired": True, "vectorized": False, "method": "percentile", "batch": 50, "rng": 0}
    start = time.perf_counter()
    low, high = bootstrap(
        arrays, gap, n_resamples=options.resamples, **settings
    ).confidence_interval
    timed = time.perf_counter() - start
    theirs = timed * RESAMPLES / options.resamples
    print(f"evalkit, median of 3: {ours:.2f} s, [{found['low']:.4f}, {found['high']:.4f}]")
    print(f"SciPy, {options.resamples:,} resamples: {timed:.1f} s, [{low:.4f}, {high:.4f}]")
    print(f"SciPy, scaled to {RESAMPLES:,}: {theirs:.0f} s, {theirs / ours:.0f} times as long")
    return theirs / ours >= SPEEDUP


def memory(folder, options):
    peaks = []
    for suffix in (".csv", ".parquet"):
        # A child's peak starts at its parent's size, so another process makes the files.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            paths, correct = pool.submit(write, folder, options.rows, suffix).result()
        report, seconds, peak = compared(paths)
        assert [system["correct"] for system in report["systems"]] == correct
        print(f"Two {suffix} files of {options.rows:,} rows: {seconds:.1f} s, {peak:.2f} GiB")
        peaks.append(peak)
    return max(peaks) < PEAK_GIB


def main():
    studies = {"speed": speed, "memory": memory}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("studies", nargs="*", help="speed, memory; both by default")
    parser.add_argument("--resamples", type=int, default=300, help="timed, then scaled to 9,999")
    parser.add_argument("--rows", type=int, default=10_000_000, help="for the memory study")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        met = [studies[name](folder, options) for name in options.studies or studies]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())

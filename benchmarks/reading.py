"""Times reading in every format at two sizes, and beside Polars where it reads the format alone.

    python benchmarks/reading.py [--rows 100000] [FORMAT...]

Each figure comes from a fresh process, after its imports: the best of two runs, and the growth
in peak memory. Exits with status 1 if a target is missed.
"""

import argparse
import gzip
import json
import lzma
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
from tabulate import tabulate

from evalkit.core.options import ReadOptions
from evalkit.io.datasets import load_dataset
from evalkit.io.labels import read_classes
from evalkit.pipeline.registry import Registry

PEERS = {"csv": pl.read_csv, "table.csv": pl.read_csv, "parquet": pl.read_parquet}
GROWTH = 20  # Ten times the rows may cost twice that, since small files stay in the cache.


def texts(rows):
    rng = np.random.default_rng(0)
    vocabulary = pl.Series([f"w{i:x}" + "," * (i % 40 == 0) for i in range(20_000)])
    words = [vocabulary.gather(rng.integers(len(vocabulary), size=rows)) for _ in range(12)]
    label = pl.Series(["neg", "pos"]).gather(rng.integers(2, size=rows))
    return pl.select(label=label, text=pl.concat_str(map(pl.lit, words), separator=" "))


def numbers(rows):
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(rng.normal(size=(rows, 10)).round(4), [f"x{i}" for i in range(10)])
    return frame.with_columns(label=rng.integers(2, size=rows))


def lines(frame, template, *columns):
    return frame.select(pl.format(template, *columns).str.join("\n")).item().encode()


def write(kind, rows, path):
    """Writes the file or files, and returns the DATA that names them."""
    text, table = texts(rows), numbers(rows)
    match kind:
        case "csv" | "tsv":
            text.write_csv(path, separator="," if kind == "csv" else "\t")
        case "table.csv":
            table.write_csv(path)
        case "resaved.csv":
            content = table.write_csv(separator=";", decimal_comma=True, line_terminator="\r\n")
            path.write_bytes(f"Données\r\n{content}".encode("cp1252"))
        case "csv.gz":
            path.write_bytes(gzip.compress(text.write_csv().encode(), 1))
        case "csv.xz":
            path.write_bytes(lzma.compress(text.write_csv().encode(), preset=0))
        case "zip":
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                archive.writestr("a.csv", text.write_csv())
        case "jsonl":
            text.write_ndjson(path)
        case "json":
            text.write_json(path)
        case "parquet":
            text.write_parquet(path)
        case "xlsx":
            text.write_excel(path)
        case "spaces":
            path.write_bytes(b"label text\n" + lines(text, "{} {}", "label", "text"))
        case "fasttext" | "hashtag":
            mark = "#" if kind == "hashtag" else "__label__"
            path.write_bytes(lines(text, mark + "{} {}", "label", "text"))
        case "arff":
            head = "".join(f"@attribute {name} numeric\n" for name in table.columns)
            path.write_text(f"@relation r\n{head}@data\n{table.write_csv(include_header=False)}")
        case "libsvm":
            template = "{}" + "".join(f" {i + 1}:{{}}" for i in range(10))
            path.write_bytes(lines(table, template, "label", *table.columns[:-1]))
        case "npz":
            np.savez(path, X=table.drop("label").to_numpy(), y=table["label"].to_numpy())
        case "idx":
            labels = table["label"].to_numpy().astype(np.uint8)
            path.write_bytes(b"\0\0\x08\x02" + rows.to_bytes(4) + b"\0\0\0\x40" + bytes(rows * 64))
            Path(f"{path}.y").write_bytes(b"\0\0\x08\x01" + rows.to_bytes(4) + labels.tobytes())
            return f"idx:{path},{path}.y"
        case "class-files":
            for (label,), part in text.group_by("label"):
                Path(f"{path}.{label}").write_bytes(lines(part, "{}", "text"))
            return f"neg={path}.neg,pos={path}.pos"
        case "folder":
            for label in ("neg", "pos"):
                (path / label).mkdir(parents=True)
            for i, (label, content) in enumerate(text.iter_rows()):
                (path / label / f"{i}.txt").write_text(content)
    return str(path)


KINDS = [
    *("csv", "table.csv", "resaved.csv", "tsv", "csv.gz", "csv.xz", "zip", "jsonl", "json"),
    *("parquet", "xlsx", "spaces", "fasttext", "hashtag", "arff", "libsvm", "npz", "idx"),
    *("class-files", "folder"),
]


def peak_mib():
    """From Linux's record for this process; `ru_maxrss` would inherit the parent's peak."""
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def measure_here(data, peer):
    registry = Registry()
    before, seconds, memory = peak_mib(), [], []
    for _ in range(2):
        start = time.perf_counter()
        rows = len(
            PEERS[peer](data) if peer else load_dataset(data, ReadOptions(), registry, read_classes)
        )
        seconds.append(time.perf_counter() - start)
        memory.append(peak_mib() - before)
        if seconds[0] > 5:
            break
    print(json.dumps([rows, min(seconds), memory[0]]))


def measure(data, rows, peer=""):
    command = [sys.executable, __file__, "--measure", data, peer]
    found, seconds, memory = json.loads(subprocess.check_output(command))
    assert found == rows, f"{data}: {found} rows, not {rows}"
    return seconds, memory


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=KINDS, metavar="FORMAT")
    parser.add_argument("--rows", type=int, default=100_000, help="the smaller size")
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        return measure_here(*options.measure)
    results = []
    for kind in options.kinds:
        figures, alone, met = [], None, True
        for rows in (options.rows, 10 * options.rows):
            with tempfile.TemporaryDirectory() as folder:
                data = write(kind, rows, Path(folder, f"a.{kind}"))
                figures.append(measure(data, rows))
                if kind in PEERS:
                    alone = measure(data, rows, kind)[0]
                    met &= figures[-1][0] <= 5 * alone + 0.25
        small, large = figures
        met &= large[0] <= GROWTH * small[0] and large[1] <= GROWTH * small[1]
        results.append([kind, small[0], large[0], alone, small[1], large[1], met])
    headers = ["format", "small, s", "large, s", "Polars, s", "small, MiB", "large, MiB", "met"]
    print(tabulate(results, headers, "github", ["", ".2f", ".2f", ".2f", ".0f", ".0f"]))
    return int(not all(row[-1] for row in results))


if __name__ == "__main__":
    sys.exit(main())

"""The benchmarks' files, made from the real data in EVALKIT_DATA, or seeded."""

import gzip
import lzma
import os
import shutil
from pathlib import Path

import numpy as np
import polars as pl

FASHION = Path("/usr/share/datasets/fashion-mnist")  # Debian's dataset-fashion-mnist


def real(name):
    return Path(os.environ["EVALKIT_DATA"], name).resolve()


def made(name, folder):
    """The file's path. It is written the first time that it is asked for."""
    path = folder / name
    if not path.exists():
        rows = MAKERS[name](folder)
        if isinstance(rows, pl.DataFrame):
            rows.write_csv(path)
        elif rows is not None:
            np.savez(path, X=rows[0], y=rows[1])
    return path


def _tweets(folder):
    with (
        lzma.open(real("tweets/train_1600k.csv.xz")) as packed,
        (folder / "tweets.csv").open("wb") as file,
    ):
        shutil.copyfileobj(packed, file)


def _first_tweets(rows):
    return lambda folder: pl.read_csv(made("tweets.csv", folder), n_rows=rows)


def _more_tweets(folder):
    """Ten versions of each tweet, in which one word in ten, by its spelling, is a new word."""
    tweets = pl.read_csv(made("tweets.csv", folder))
    versions = [
        tweets.with_columns(
            pl.col("text").str.replace_all(rf"\b({letter}\w+)", f"${{1}}{n}") + f" v{n}"
        )
        for n, letter in enumerate("tiaswmhbuo")
    ]
    return pl.concat(versions)


def _reviews(folder):
    lines = real("reviews/all_sentiment_shuffled.txt").read_text("utf-8").splitlines()
    rows = [line.split(maxsplit=3)[1::2] for line in lines]
    return pl.DataFrame(rows, ["label", "text"], orient="row")


def _long(folder):
    """500 documents of 40 reviews each."""
    reviews = _reviews(folder).partition_by("label")
    documents = [
        (part["label"][0], " ".join(part["text"].sample(40, seed=n)))
        for n in range(250)
        for part in reviews
    ]
    return pl.DataFrame(documents, ["label", "text"], orient="row").sample(
        500, shuffle=True, seed=0
    )


def _sms(folder):
    names = {"has_header": False, "new_columns": ["label", "text"]}
    return pl.read_csv(real("sms/sms.tsv"), separator="\t", quote_char=None, **names)


def _many_classes(folder):
    """50,000 tweets in 1,000 classes; most have one of their class's three words added."""
    random = np.random.default_rng(0)
    y = random.integers(1000, size=50_000)
    hints = np.where(random.random(len(y)) < 0.8, y * 3 + random.integers(3, size=len(y)), -1)
    text = _first_tweets(len(y))(folder)["text"] + " topic" + pl.Series(hints).cast(pl.String)
    return pl.DataFrame({"label": "c" + pl.Series(y).cast(pl.String), "text": text})


def _wide(folder):
    """20,000 rows of 300 numbers and 100 categories."""
    random = np.random.default_rng(0)
    numbers, kinds = (
        random.normal(size=(20_000, 300)).round(3),
        random.integers(8, size=(20_000, 100)),
    )
    y = (
        numbers[:, :20].sum(axis=1) + (kinds[:, :20] < 3).sum(axis=1) + random.normal(0, 3, 20_000)
        > 7.5
    )
    categories = pl.DataFrame(kinds, [f"k{i}" for i in range(100)]).select(
        ("k" + pl.all().cast(pl.String)).name.keep()
    )
    return (
        pl.DataFrame(numbers, [f"x{i}" for i in range(300)])
        .hstack(categories)
        .with_columns(label=y.astype(int))
    )


def _fashion(rows):
    def read(name, header):
        return np.frombuffer(
            gzip.decompress((FASHION / name).read_bytes()), np.uint8, offset=header
        )

    def make(folder):
        pixels = read("train-images-idx3-ubyte.gz", 16).reshape(-1, 784)
        return pixels[:rows], read("train-labels-idx1-ubyte.gz", 8)[:rows]

    return make


MAKERS = {
    "tweets.csv": _tweets,
    "tweets_16m.csv": _more_tweets,
    "tweets_200k.csv": _first_tweets(200_000),
    "tweets_160k.csv": _first_tweets(160_000),
    "tweets_50k.csv": _first_tweets(50_000),
    "tweets_1k.csv": _first_tweets(1_000),
    "reviews.csv": _reviews,
    "long.csv": _long,
    "sms.csv": _sms,
    "intents.csv": lambda _: pl.read_csv(real("intents/train.csv")).select(
        "text", label="category"
    ),
    "classes.csv": _many_classes,
    "wide.csv": _wide,
    "fashion_20k.npz": _fashion(20_000),
    "fashion_5k.npz": _fashion(5_000),
}

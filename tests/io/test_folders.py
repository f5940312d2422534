import io
import re
import shlex

import polars as pl
import pytest

from evalkit.core.errors import InputError

ROWS = [
    ("a", "the first text"),
    ("b", "the second text"),
    ("a", "the third text"),
    ("b", "the fourth text"),
]
FRAME = pl.DataFrame(ROWS, ["label", "text"], orient="row")
WRITERS = {"csv": "write_csv", "json": "write_ndjson", "parquet": "write_parquet"}


@pytest.fixture
def save(write):
    def save(frame, name, **options):
        out = io.BytesIO()
        getattr(frame, WRITERS[name.rpartition(".")[2]])(out, **options)
        return write(out.getvalue(), name)

    return save


def advised(load, folder, pattern):
    with pytest.raises(InputError, match=pattern) as raised:
        load(folder)
    return [shlex.split(each)[0] for each in re.search(pattern, str(raised.value)).groups()]


@pytest.mark.parametrize(
    "name",
    [
        "part-0000{}-9f3c-c000.csv",
        "part-0000{}-9f3c-c000.json",
        "part-0000{}.snappy.parquet",
        "data/train-0000{}-of-00003.parquet",
        "part.{}.parquet",
    ],
)
def test_part_files_are_one_table(load, write, rows, save, name):
    for number, part in enumerate([FRAME[:0], FRAME[:1], FRAME[1:]]):
        save(part, "out/" + name.format(number))
    write("", "out/_SUCCESS"), write(b"\0", "out/.part-00000.crc"), write("x", "out/README.md")
    dataset = load("out")
    assert (rows(dataset), dataset.findings) == (ROWS, ())


@pytest.mark.parametrize("suffix", WRITERS)
def test_partition_folders_are_columns(load, rows, save, suffix):
    for number, label in enumerate(["a%2Fb", "c", "c", "__HIVE_DEFAULT_PARTITION__"]):
        save(FRAME[number].drop("label"), f"out/year=2020/label={label}/part-0000{number}.{suffix}")
    dataset = load("out")
    assert rows(dataset) == [
        ("a/b", "the first text"),
        ("c", "the second text"),
        ("c", "the third text"),
    ]
    assert dataset.columns["year"].to_list() == ["2020"] * 3
    assert f"part-00003.{suffix}, " in dataset.findings[0].message


@pytest.mark.parametrize("first_has_header", [False, True])
def test_parts_without_a_header_lose_no_row(load, rows, save, first_has_header):
    save(FRAME, "out/part-00000.csv", include_header=first_has_header)
    save(FRAME, "out/part-00001.csv", include_header=False)
    save(FRAME[:1], "out/part-00002.csv", include_header=False)
    assert rows(load("out")) == [*ROWS, *ROWS, ROWS[0]]


def test_parts_need_the_same_columns(load, save):
    save(FRAME, "out/part-0.csv"), save(FRAME.rename({"label": "class"}), "out/part-1.csv")
    with pytest.raises(InputError, match=r"part-1\.csv has the columns 'class', 'text'"):
        load("out")


@pytest.mark.parametrize("names", [("old.csv", "new.csv"), ("x/1.csv", "y/1.csv")])
def test_other_tables_are_joined_only_by_a_pattern(load, rows, save, names):
    for name in names:
        save(FRAME, f"out/{name}")
    [pattern] = advised(load, "out", r"as one table with ('.*?')")
    assert rows(load(pattern)) == ROWS * 2


@pytest.mark.parametrize(
    "layout",
    [
        "{split}/{label}/{row}.txt",
        "news-{split}/{label}/{row}",
        "{split}.csv",
        "{split}/part-0000{row}.csv",
        "data/{split}-0000{row}-of-00004.parquet",
    ],
)
def test_a_split_folder_names_the_command_that_uses_its_split(load, write, rows, save, layout):
    for split in ("train", "validation", "test"):
        for row, (label, text) in enumerate(ROWS):
            name = "my set/" + layout.format(split=split, label=label, row=row)
            if "{label}" in layout:
                write(text, name)
            else:
                save(FRAME[row] if "{row}" in layout else FRAME, name)
    train, test = advised(load, "my set", r"give ('.*?') --test ('.*?')")
    assert ("train" in train, "test" in test) == (True, True)
    dataset = load(train, test=test)
    assert (sorted(rows(dataset)), dataset.test_start) == (sorted(ROWS * 2), 4)


def test_train_and_test_may_be_among_the_classes(load, write):
    for label in ("car", "test", "train"):
        write("some words", f"out/{label}/1.txt")
    assert load("out").target.classes == ("car", "test", "train")


def test_files_outside_the_classes_are_named(load, write):
    for name in ("a/1.txt", "b/1.txt", "unsup/1.txt", "urls.txt", "README"):
        write("some words", f"out/{name}")
    dataset = load("out")
    assert dataset.target.classes == ("a", "b")
    assert dataset.findings[0].message.endswith("not read: 'unsup/1.txt', 'urls.txt'.")

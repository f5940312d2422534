import bz2
import gzip
import io
import json
import lzma
import subprocess
import sys
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import evalkit
from evalkit.core import limits
from evalkit.core.errors import EvalkitError, InputError, LimitError
from evalkit.core.options import ReadOptions
from evalkit.io import compression, formats
from evalkit.io.datasets import load_dataset
from evalkit.io.labels import read_classes
from evalkit.pipeline.registry import Registry, _register
from evalkit.plugin.hookspecs import hookimpl
from evalkit.plugin.readers import File, Reader, Table
from tests import experiments

TEXTS = [("+1", "a café, très bon"), ("+1", "it's 5 out of 5"), ("007", 'say "no" to it')]
NUMBERS = [("a", 1.5, 0.0, -2.0), ("b", 0.0, 1.25e-12, 3.0), ("a", 1 / 3, 4.0, 0.0)]


def buffered(writer):
    out = io.BytesIO()
    writer(out)
    return out.getvalue()


def zipped(**members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return out.getvalue()


def lines(rows, line):
    return "".join(line(*row) + "\n" for row in rows).encode()


def arff(rows, **kinds):
    def cell(value):
        if not isinstance(value, str):
            return "?" if value is None else repr(value)
        return "'" + value.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n") + "'"

    head = "% note\n@RELATION r\n" + "".join(f"@attribute {n} {k}\n" for n, k in kinds.items())
    return f"{head}@data\n".encode() + lines(rows, lambda *row: ", ".join(map(cell, row)))


def libsvm(rows):
    return lines(
        rows, lambda y, *x: " ".join([y, *(f"{i}:{v!r}" for i, v in enumerate(x, 1) if v)])
    )


def idx(array):
    kind = {"u1": 8, "i2": 11, "f8": 14}[array.dtype.str[1:]]
    shape = np.array(array.shape, ">u4").tobytes()
    return (
        bytes([0, 0, kind, array.ndim]) + shape + array.astype(">" + array.dtype.str[1:]).tobytes()
    )


def tabular(rows, names):
    frame = pl.DataFrame(rows, names, orient="row")
    labels, *columns = zip(*rows, strict=True)
    X = np.array(columns[0]) if len(columns) == 1 else np.array(columns).T  # noqa: N806
    return {
        "a.csv": frame.write_csv().encode(),
        "a.tsv": frame.write_csv(separator="\t").encode(),
        "a.txt": lines([names, *rows], lambda *row: " ".join(map(str, row))),
        "a.jsonl": frame.write_ndjson().encode(),
        "a.json": json.dumps(frame.to_dicts(), indent=1).encode(),
        "wrapped.json": json.dumps({"v": 1, "data": frame.to_dicts()}).encode(),
        "lists.json": json.dumps(frame.to_dict(as_series=False)).encode(),
        "pandas.json": json.dumps({c.name: dict(enumerate(c)) for c in frame}).encode(),
        "a.parquet": buffered(frame.write_parquet),
        "a.xlsx": buffered(frame.write_excel),
        "a.npz": buffered(lambda out: np.savez(out, X=X, y=labels)),
    }


TEXT_FILES = tabular(TEXTS, ["label", "text"]) | {
    "a.arff": arff(TEXTS, label="{+1,007}", text="string"),
    "a.train": lines(TEXTS, "__label__{} {}".format),
    "a.v1": lines(TEXTS, "#{}\t{}".format),
}
NUMBER_FILES = tabular(NUMBERS, ["label", "p", "q", "r"]) | {
    "a.arff": arff(NUMBERS, label="{a,b}", p="real", q="numeric", r="REAL"),
    "a.svm": libsvm(NUMBERS),
}


@pytest.mark.parametrize(("files", "expected"), [(TEXT_FILES, TEXTS), (NUMBER_FILES, NUMBERS)])
def test_every_format_gives_the_same_rows_whatever_its_name(load, write, rows, files, expected):
    for name, content in files.items():
        for file in (write(content, name), write(content, "nameless")):
            assert rows(load(file)) == expected, name


def test_a_wide_table_keeps_the_order_of_its_columns(load, write, rows):
    data = [(label, *(np.arange(40) + n / 2).tolist()) for n, label in enumerate("aba")]
    for name, content in tabular(data, ["label", *(f"c{n}" for n in range(40))]).items():
        assert rows(load(write(content, name))) == data, name


def test_columns_that_pandas_wrote_are_matched_by_index(load, write, rows):
    content = {"label": {"7": "a", "3": "b"}, "text": {"3": "three", "7": "seven"}}
    assert rows(load(write(json.dumps(content), "a.json"))) == [("a", "seven"), ("b", "three")]


def reported(data, pipeline):
    """All that a report says but its times, and what it calls the file and its columns."""
    report = experiments.timeless(evalkit.compare(data, pipeline, folds=3).to_dict())
    assert report["systems"][0]["error"] is None
    return {key: value for key, value in report.items() if key != "source"}


def test_every_form_of_a_text_data_set_gives_the_same_report(write):
    x, y = experiments.texts(45)
    data = sorted(zip(y, x, strict=True))  # As a folder, or a file per class, must have it.
    files = tabular(data, ["label", "text"]) | {
        "a.arff": arff(data, label="{c000,c001,c002}", text="string"),
        "a.train": lines(data, "__label__{} {}".format),
        "a.v1": lines(data, "#{} {}".format),
    }
    forms = [write(content, name) for name, content in files.items()]
    per_class = {k: lines([row[1:] for row in data if row[0] == k], str) for k in sorted(set(y))}
    forms.append(",".join(f"{k}={write(content, k)}" for k, content in per_class.items()))
    frame = pl.DataFrame(data, ["label", "text"], orient="row")
    expected = reported((frame["text"].to_list(), frame["label"].to_list()), "nb")
    for form in (*forms, frame):
        assert reported(form, "nb") == expected, form

    for number, (label, text) in enumerate(data):
        write(text, f"corpus/{label}/{number:02}")
    ids = [f"{label}/{number:02}" for number, (label, _) in enumerate(data)]
    assert reported("corpus", "nb") == reported(frame.with_columns(id=pl.Series(ids)), "nb")


def test_every_form_of_a_numeric_data_set_gives_the_same_report(write):
    x, y = experiments.numbers(45, width=3)
    x, y = np.abs(x * 4).round() / 4, [int(label[1:]) for label in y]  # Sums of these are exact.
    data = [(str(label), *row) for label, row in zip(y, x.tolist(), strict=True)]
    files = tabular(data, ["label", "p", "q", "r"]) | {
        "a.arff": arff(data, label="{0,1,2}", p="real", q="real", r="real"),
        "a.svm": libsvm(data),
    }
    forms = [write(content, name) for name, content in files.items()]
    forms.append(f"idx:{write(idx(x), 'x')},{write(idx(np.array(y, 'u1')), 'y')}")

    def scores(form):
        """A table has a featurizer where a matrix has none."""
        report = reported(form, {"tree": "tree(max_depth=2)"})
        report["systems"][0]["pipeline"] = None
        return report

    expected = scores((x, y))
    for form in forms:
        assert scores(form) == expected, form


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.train"])
def test_compressed_files_and_standard_input(load, write, rows, monkeypatch, name):
    content = TEXT_FILES[name]
    archive = zipped(**{name: content, "README": "x", "__MACOSX/._a": "x"})
    packed = {"gz": gzip.compress(content), "xz": lzma.compress(content), "zip": archive}
    for suffix, data in (packed | {"bz2": bz2.compress(content)}).items():
        assert rows(load(write(data, f"{name}.{suffix}"))) == TEXTS
        with pytest.raises(InputError, match="cannot be unpacked"):
            load(write(data[:-9], f"{name}.{suffix}"))
    monkeypatch.setattr(compression, "UNCOUNTED_BYTES", 10)
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=io.BytesIO(packed["gz"])))
    assert rows(load("-")) == TEXTS


def test_a_folder_or_a_file_per_class(load, write, rows):
    for i, (label, text) in enumerate(TEXTS):
        write(text + "\n", f"corpus/{label}/{i}.txt")
    write("x", "corpus/README"), write(b"\0\1", "corpus/007/.DS_Store")
    assert rows(load("corpus")) == TEXTS
    assert load("corpus").ids[0] == "+1/0.txt"
    write(f"{TEXTS[0][1]}\r\n\r\n{TEXTS[1][1]}", "p.txt"), write(TEXTS[2][1], "n,1.txt")
    assert rows(load("+1=p.txt,007=n,1.txt")) == TEXTS
    with pytest.raises(InputError, match=r"no file 'pp\.txt'\. Did you mean 'p\.txt'"):
        load("+1=pp.txt,007=p.txt")


def test_hashtag_comments_and_directives(load, write, rows):
    content = (
        "%\n% a #note\n%pos-label #Rain\n%pos-features wet grey\n#rain so wet\n100% dry #sun\n"
    )
    dataset = load(write(content, "a.txt"))
    assert rows(dataset) == [("rain", "so wet"), ("sun", "100% dry")]
    assert dataset.source.directives == {"pos-label": "rain", "pos-features": "wet grey"}


def test_a_workbook_with_a_title_and_notes(load, write, rows):
    import xlsxwriter

    with xlsxwriter.Workbook(write(b"", "a.xlsx")) as book:
        book.add_worksheet("Notes").write(0, 0, "Read me")
        sheet = book.add_worksheet("Data")
        for at, row in {1: ["Title"], 3: ["Text", "Class"], 4: ["a b", 1], 6: ["c d", 2]}.items():
            sheet.write_row(at, 1, row)
        sheet.write(7, 1, "no label")
    dataset = load("a.xlsx")
    assert rows(dataset) == [("1", "a b"), ("2", "c d")]
    assert "a.xlsx, line 8" in dataset.findings[0].message


def test_json_with_mixed_types_nesting_and_nan(load, write, rows):
    content = '{"label": 1, "m": {"x": NaN}}\n\n{"label": "b", "m": {"x": 2}}\n'
    dataset = load(write(content, "a.jsonl"))
    assert (rows(dataset), dataset.inputs.table.columns) == ([("1", None), ("b", 2)], ["m.x"])


def test_libsvm_files_are_aligned_and_stay_sparse(load, write, rows):
    train = write("# note\n+1 qid:3 2:5 1:1 # why\n-1\n", "train")
    dataset = load(train, test=write("1 3:2\n", "test"), unlabelled=write("1:7\n", "new.svm"))
    assert rows(dataset) == [("+1", 1, 5), ("-1", 0, 0), ("+1", 0, 0), (None, 7, 0)]
    assert dataset.inputs.matrix.has_canonical_format
    from_zero = load(write("+1 0:2\n-1 2:1\n", "zero"), test=train)
    assert rows(from_zero)[::2] == [("+1", 2, 0, 0), ("+1", 0, 1, 5)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"label": 1}\n\n{"label": }\n', "line 3: not valid JSON"),
        ("a.json", '[\n{"label": 1},\n{label}]', "line 3: not valid JSON"),
        ("a.json", "[1, 2]", "must hold records"),
        ("a.json", "[" * 100_000, "a.json"),
        ("a.jsonl", '{"label": ["a", "b"], "text": "x"}\n' * 2, "several labels"),
        ("a.txt", "__label__a x\n__label__a __label__b y\n", "line 2: several tokens"),
        ("a.svm", "1 1:2\n0 1:x\n", "line 2: '1:x' is not an index:value pair"),
        ("a.svm", "1 1:2\n0 1:2 1:3\n", "line 2: an index appears twice"),
        ("a.svm", "1,2 1:2\n1 1:3\n2 1:1\n", "several labels"),
        ("a.svm", "1 1:2\n0 9999999999:1\n", "line 2.*limit of 100,000,000 features"),
        ("a.arff", arff([(1, "a"), (2,)], x="real", y="{a}"), "line 7: the row has 1 values"),
        ("a.arff", arff([(1, "c")], x="real", y="{a,b}"), "line 6: 'c' is not a value"),
        ("a.txt", "x z label\n1 2 0\n3 4 5 1\n6 7 1\n8 9 0\n1 1 0\n1 2 1\n", "line 3: the row"),
        ("a.npz", buffered(lambda out: np.savez(out, a=[1])), "holds 'a', but needs X and y"),
        ("a.npz", buffered(lambda out: np.savez(out, X=[None], y=[1])), "allow_pickle"),
        ("a.parquet", "label,text\n", "cannot be read as parquet"),
        ("a.zip", zipped(a="x", b="y"), "holds 'a', 'b'. Unpack it"),
        ("a", idx(np.zeros((2, 2), np.uint8))[:-1], "cut short"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_fault_is_named(load, write, name, content, message):
    with pytest.raises(InputError, match=message):
        load(write(content, name))


@pytest.mark.parametrize(
    ("limit", "name", "content", "message"),
    [
        ("UNPACKED_BYTES", "a.gz", gzip.compress(b"a" * 101), "unpacks to more"),
        ("UNPACKED_BYTES", "a.zip", zipped(a="a" * 101), "unpacks to more"),
        ("ROW_BYTES", "a.csv", "label,text\na,b\nb," + "x" * 101, "line 3: the row is longer"),
        ("ROW_BYTES", "a.csv", 'label,text\nb,"' + "x\n" * 60 + '"', "line 2: the row is longer"),
        ("COLUMNS", "a.csv", "a," * 101, "102 columns"),
        ("CLASSES", "a.csv", "label,x\n" + "".join(f"c{i},1\n" for i in range(101)) * 3, "101 cl"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_past_a_limit_is_refused(load, write, monkeypatch, limit, name, content, message):
    monkeypatch.setattr(limits, limit, 100)
    with pytest.raises(LimitError, match=message):
        load(write(content, name))


def test_a_file_that_swells_is_refused_long_before_the_size_limit(load, write, monkeypatch):
    monkeypatch.setattr(compression, "UNCOUNTED_BYTES", 1000)
    with pytest.raises(LimitError, match="200 times its size"):
        load(write(gzip.compress(b"a,b\n" * 10**5)))


def test_a_plugin_adds_a_format_and_is_left_alone_for_plain_files(write, rows):
    @dataclass(frozen=True)
    class Arrows(Reader):
        suffixes = (".arrows",)

        def read(self, file, reading):
            cells = file.lines()["line"].str.splitn(" <- ", 2)
            return Table(cells.struct.rename_fields(["label", "text"]).struct.unnest())

    registry = Registry()
    load_dataset(write(TEXT_FILES["a.csv"]), ReadOptions(), registry, read_classes)
    assert "others" not in vars(registry)
    module = SimpleNamespace(evalkit_readers=hookimpl(lambda: [Arrows]))
    registry.others = [_register("arrows", "a test", [module])]
    content = lines(TEXTS, "{} <- {}".format)
    assert (
        rows(load_dataset(write(content, "a.arrows"), ReadOptions(), registry, read_classes))
        == TEXTS
    )
    assert (
        rows(load_dataset(write(content), ReadOptions(reader="arrows"), registry, read_classes))
        == TEXTS
    )


@pytest.mark.slow
def test_a_clean_file_needs_no_heavy_import(write):
    code = """import sys
from evalkit.core.options import ReadOptions
from evalkit.io import datasets, formats, labels
from evalkit.pipeline.registry import Registry
datasets.load_dataset("a.csv", ReadOptions(), Registry(), labels.read_classes)
print({"sklearn", "pandas", "fastexcel"} & set(sys.modules))"""
    write(TEXT_FILES["a.csv"])
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def labelled(*columns):
    rows = st.lists(st.tuples(*columns), min_size=2, max_size=6)
    return rows.map(lambda rows: [("ab"[i % 2], *row) for i, row in enumerate(rows)])


texts = st.text("ab ,;'\"\\%{}?é:1", max_size=12).map(lambda text: f"x{text}y")
numbers = st.floats(allow_nan=False, allow_infinity=False)


@given(labelled(texts))
def test_texts_read_back(load, write, rows, table):
    for reader, content in {
        "fasttext": lines(table, "{1} __label__{0}".format),
        "hashtag": lines(table, "#{} {}".format),
        "spaces": lines(table, "{}  {}".format),
        "arff": arff(table, label="{a, b}", text="string"),
    }.items():
        assert rows(load(write(content, "a"), reader=reader, columns=["label", "text"])) == table


@given(labelled(numbers, numbers.filter(bool)))
def test_numbers_read_back(load, write, rows, table):
    assert rows(load(write(libsvm(table), "a"))) == table
    assert rows(load(write(arff(table, label="{a,b}", p="real", q="real"), "a"))) == table


@given(arrays(st.sampled_from(["u1", "i2", "f8"]), array_shapes(min_side=2, max_side=4)))
def test_idx_reads_back(load, write, images):
    labels = np.arange(len(images), dtype=np.uint8) % 2
    dataset = load(f"idx:{write(gzip.compress(idx(images)), 'x.gz')},{write(idx(labels), 'y')}")
    np.testing.assert_array_equal(
        dataset.inputs.matrix, images.reshape(len(images), -1), strict=True
    )
    assert dataset.target.values.tolist() == labels.tolist()


PIECES = [*" ,;\t\n\r\"'\\:#%{}[]?-.01é\0\ufeff", "label", "text", "__label__", "@data", "nan"]
noise = st.binary(max_size=40) | st.lists(st.sampled_from(PIECES)).map("".join).map(str.encode)


@st.composite
def damaged(draw):
    name, content = draw(st.sampled_from([*TEXT_FILES.items(), *NUMBER_FILES.items()]))
    start, end = sorted(draw(st.integers(0, len(content))) for _ in range(2))
    end = draw(st.sampled_from([start, end, len(content)]))
    return name, content[: draw(st.sampled_from([0, start]))] + draw(noise) + content[end:]


@settings(max_examples=300)
@given(damaged())
def test_any_bytes_give_data_or_our_own_error(load, write, rows, file):
    name, content = file
    with suppress(EvalkitError):
        dataset = load(write(content, name))
        assert len(rows(dataset)) == dataset.inputs.rows >= len(dataset.target.classes) >= 2
    # Readers of formats that no library parses for us do not lean on the catch-all either.
    for reader in (formats.Csv, formats.Arff, formats.Libsvm, formats.Hashtag, formats.Idx):
        with suppress(EvalkitError):
            reader().read(File(name, content), ReadOptions())

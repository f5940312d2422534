from datetime import datetime

import pytest

from evalkit.core.errors import InputError
from evalkit.core.options import ReadOptions
from evalkit.io.formats import Arff
from evalkit.plugin.readers import File


def arff(body, relation="r", **kinds):
    attributes = "".join(f"@attribute {name} {kind}\n" for name, kind in kinds.items())
    return f"@relation {relation}\n{attributes}@data\n{body}\n"


def read(content):
    return Arff().read(File("a.arff", content.encode()), ReadOptions())


def test_comments_are_not_data(load, write, rows):
    body = "a,'50% off' % rated a\n% b,'gone'\nb,\"it's 5%\"%it's b\na,plain% rated a"
    content = arff(body, label="{a,b} % the {two} classes", text="string % words")
    assert rows(load(write(content, "a.arff"))) == [
        ("a", "50% off"),
        ("b", "it's 5%"),
        ("a", "plain"),
    ]


@pytest.mark.parametrize("name", ["target", "gold", "y"])
def test_the_last_attribute_is_the_label(load, write, rows, name):
    content = arff("p,no\nq,yes", **{name: "{p,q}"}, clicked="{no,yes}")
    assert rows(load(write(content, "a.arff"))) == [("no", "p"), ("yes", "q")]


def test_an_attribute_called_class_beside_a_nominal_last_one_is_a_question(load, write):
    file = write(arff("1st,no\n2nd,yes", **{"class": "{1st,2nd}"}, survived="{no,yes}"), "a.arff")
    with pytest.raises(InputError, match=r"--label survived .* --label class"):
        load(file)
    assert load(file, label="survived").target.classes == ("no", "yes")
    assert load(file, label="class").target.classes == ("1st", "2nd")


@pytest.mark.parametrize("row", ["2,b, {5}", "2,b,{0.5} % heavy", "{0 2, 1 b}, {5}", "2 b {5}"])
def test_weights_are_reported(load, write, rows, row):
    dataset = load(write(arff(f"1,a,{{1}}\n{row}", x="real", y="{a,b}"), "a.arff"))
    assert rows(dataset) == [("a", 1), ("b", 2)]
    [finding] = dataset.findings
    assert (finding.code, "first: line 6" in finding.message) == ("weights_not_used", True)


def test_sparse_rows_omit_zeros_and_first_values():
    body = "{0 1.5, 1 'x, y', 2 no}\n{}\n{ 0 ?,1 z }\n3,z,no"
    table = read(arff(body, x="numeric", kind="{z,'x, y'}", y="{yes,no}"))
    expected = [(1.5, "x, y", "no"), (0, "z", "yes"), (None, "z", "yes"), (3, "z", "no")]
    assert table.frame.rows() == expected


@pytest.mark.parametrize("row", ["{2 a}", "{0 1, 0 2}", "{0}", "{0 1", "{1 c}"])
def test_a_faulty_sparse_row_is_named(row):
    with pytest.raises(InputError, match="line 6"):
        read(arff("{0 1}\n" + row, x="real", y="{a,b}"))


def test_tabs_and_spaces_separate_values():
    table = read(arff("1\t'p q'\ta\n2 r, b", x="real", s="string", y="{a b}"))
    assert table.frame.rows() == [(1, "p q", "a"), (2, "r", "b")]


@pytest.mark.parametrize(
    ("kind", "cell", "expected"),
    [
        ('date "dd/MM/yyyy"', "01/02/2020", datetime(2020, 2, 1)),
        ("DATE \"yyyy-MM-dd'T'HH:mm\"", "2020-02-01T03:04", datetime(2020, 2, 1, 3, 4)),
        ("date", "2020-02-01T03:04:05", "2020-02-01T03:04:05"),
        ("date 'MMM yyyy'", "'Feb 2020'", "Feb 2020"),
    ],
)
def test_dates_follow_their_declared_format(kind, cell, expected):
    assert read(arff(f"{cell},a", day=kind, y="{a}")).frame[0, "day"] == expected


LABELS = {"calm": "{0,1}", "sad": "{0,1}"}
XML = '<labels xmlns="urn:labels"><label name="calm"><label name="sad"/></label></labels>'


@pytest.mark.parametrize(
    ("name", "content", "origin"),
    [
        ("songs.arff", arff("5,0,1\n6,1,1", x="real", **LABELS), "songs.xml"),
        ("songs-train.arff", arff("{0 5, 2 1}\n{0 6, 1 1}", x="real", **LABELS), "songs.xml"),
        ("a.arff", arff("0,1,5\n1,1,6", "'Songs: -C 2'", **LABELS, x="real"), "-C 2"),
        ("a.arff", arff("5,0,1\n6,1,1", "'s: -R -C -2'", x="real", **LABELS), "-C -2"),
    ],
)
def test_a_multi_label_file_runs_only_for_one_label(load, write, rows, name, content, origin):
    write(XML, "songs.xml")
    with pytest.raises(InputError, match=f"multi-label: {origin}.* 2 labels.*--label"):
        load(write(content, name))
    dataset = load(name, label="calm")
    assert rows(dataset) == [("0", 5), ("1", 6)]
    assert "'sad'" in dataset.findings[0].message


def test_the_options_of_wekas_filters_do_not_declare_labels():
    content = arff("0,1,a", "'r-weka.filters.Discretize -C 2'", **LABELS, y="{a}")
    assert read(content).label == "y"

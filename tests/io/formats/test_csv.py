import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalkit.core.errors import InputError, UsageError
from evalkit.core.options import ReadOptions
from evalkit.io.datasets import read_table

TEXTS = [
    ("pos", "a café, très bon"),
    ("neg", 'she said "no"; twice'),
    ("pos", "two\nlines"),
    ("neg", "costs 5 € more"),
    ("NA", "a naïve résumé of the day"),
]
HEADER = ("label", "text")


def saved(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return out.getvalue()


CLEAN = saved([HEADER, *TEXTS])
RESAVED = {
    "semicolons": saved([HEADER, *TEXTS], delimiter=";"),
    "tabs": saved([HEADER, *TEXTS], delimiter="\t"),
    "bars": saved([HEADER, *TEXTS], delimiter="|"),
    "all quoted": saved([HEADER, *TEXTS], quoting=csv.QUOTE_ALL),
    "backslashes": CLEAN.replace('""no""', r"\"no\""),
    "no header": saved(TEXTS),
    "windows-1252": CLEAN.encode("cp1252"),
    "utf-16": CLEAN.encode("utf-16"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "cr around a line feed": saved([HEADER, *TEXTS], lineterminator="\r", quoting=csv.QUOTE_ALL),
    "no last line end": CLEAN.rstrip(),
    "title": "Survey, May\n\n" + CLEAN,
    "title in a sheet": "Survey,\n,\n" + CLEAN,
    "separator hint": "sep=;\n" + saved([HEADER, *TEXTS], delimiter=";"),
    "blank rows": "\n\n" + CLEAN.replace("\nneg", "\n\n,\n  \nneg") + "\n\n",
    "capitals": saved([("LABEL", " Text "), *TEXTS]),
    "empty columns": saved([(*row, "", "") for row in [HEADER, *TEXTS]]),
    "trailing separators": saved([HEADER, *[(*row, "") for row in TEXTS]]),
    "padding": CLEAN.replace("pos,", " pos , ").replace("neg,", "neg,  "),
    "other order": saved([row[::-1] for row in [HEADER, *TEXTS]]),
    "header again": saved([HEADER, *TEXTS[:2], HEADER, *TEXTS[2:]]),
    "pandas index": saved([("", *HEADER), *[(i, *row) for i, row in enumerate(TEXTS)]]),
}


@pytest.mark.parametrize("name", ["a.csv", "a"])
@pytest.mark.parametrize("way", RESAVED)
def test_a_resaved_file_equals_the_clean_one(load, write, rows, way, name):
    if (way, name) == ("no header", "a"):
        name = "a.tsv"
    dataset = load(write(RESAVED[way], name))
    assert rows(dataset) == TEXTS
    assert dataset.inputs.table is None
    assert not dataset.findings


@pytest.mark.parametrize("separator", ["\t", ","])
@pytest.mark.parametrize(
    "texts",
    [
        ['"never closed', "b c", "d e", "f g"],
        ['"opens here', "b c", 'closes here"', "f g"],
        ['a 5" disk', '"Hi" she said', "d e", "f g"],
    ],
)
def test_stray_quotes_are_text(load, write, rows, separator, texts):
    expected = list(zip("abab", texts, strict=True))
    assert rows(load(write("\n".join(map(separator.join, [HEADER, *expected]))))) == expected


def test_a_quote_may_first_appear_far_down(load, write, rows):
    dataset = load(write("label,text\n" + "a,b c\nb,c d\n" * 100_000 + 'a,"x, ""y""\nz"\n'))
    assert (len(dataset), dataset.inputs.text[-1]) == (200_001, 'x, "y"\nz')


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('label,text\na,"b\nc"\n\nb,c,d\n', "a.csv, line 5: the row has 3 fields.*header has 2"),
        ("label,x,y\na,1,2\nb,1\na,3,4\n", "line 3: the row has 2 fields.*header has 3"),
        ("a,b c\nb,c d\na,d,e\nb,e f\n", "line 3: the row has 3 fields, but most rows have 2"),
        ("label,text\na,b,c\nb,c,d\na,e,f\n", "line 2: the row has 3 fields"),
        ("label,text,\na,b,\nb,c,d\n", "line 3: the header has no name for field 3"),
        ("label,text,label\na,b,a\n", "line 1: the header repeats 'label'"),
        ("My data,\na,b c\nb,c d\na,d e\n", "line 1: this title has no header"),
        ("id,x,label\n1,2,0\n2,3,1\nTotal,5,1\n", "line 4: this row of totals"),
        ("label,text\n", "header but no rows"),
        ("", "a.csv is empty"),
        (",,\n,,\n", "a.csv is empty"),
        ("label,text\nа,привет всем вам\nб,Ђто не так ќ\n".encode("cp1251"), "--encoding"),
    ],
)
def test_a_fault_is_named_with_its_line(load, write, content, message):
    with pytest.raises(InputError, match=message):
        load(write(content))


def test_the_encoding_can_be_named(load, write, rows):
    file = write("label,text\n好,很快好吃\n差,太慢了啊\n".encode("gb18030"))
    assert rows(load(file, encoding="gb18030")) == [("好", "很快好吃"), ("差", "太慢了啊")]
    with pytest.raises(InputError, match="line 2: not utf-8 text"):
        load(file, encoding="utf-8")
    with pytest.raises(UsageError, match="no encoding 'klingon'"):
        load(file, encoding="klingon")


def test_columns_names_a_file_with_or_without_its_header(load, write, rows):
    body = "x,1,good one\ny,2,bad one\n"
    for content in (body, "label,id,text\n" + body):
        dataset = load(write(content), columns=["label", "id", "text"])
        assert rows(dataset) == [("x", "good one"), ("y", "bad one")]
    with pytest.raises(InputError, match="line 1: the row has 3 fields, but there are 2"):
        load(write(body), columns=["label", "text"])


def test_a_first_row_of_its_own_class_is_not_eaten(load, write):
    assert len(load(write("rare\tthis is a whole sentence\na\tb c\na\tc d\n", "a.tsv"))) == 3
    assert len(load(write("text,first one\nimage,second one\ntext,third one\n"))) == 3


def test_commas_in_prose_do_not_separate_fields(load, write, rows):
    dataset = load(write("pos good, fine\nneg bad, dull\n", "a.txt"), columns=["label", "text"])
    assert rows(dataset) == [("pos", "good, fine"), ("neg", "bad, dull")]


def test_a_name_is_never_a_pattern(load, write, rows):
    assert rows(load(write("^a.*$,*,label\nx,1,0\ny,2,1\n"))) == [("0", "x", 1), ("1", "y", 2)]


cells = st.text('ab ,;|\t\n"\\é1', max_size=8).map(lambda cell: f"x{cell}y")


@given(
    st.lists(st.tuples(cells, cells, cells), min_size=1, max_size=8),
    st.sampled_from(",;|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_what_pythons_csv_writes_reads_back(write, registry, table, separator, quoting, end):
    dialect = {"delimiter": separator, "quoting": quoting, "lineterminator": end}
    content = saved([("id", *HEADER), *table], **dialect)
    found = read_table(write(content), ReadOptions(), registry)
    assert found.frame.rows() == table
    reader = csv.reader(io.StringIO(content), **dialect)
    assert found.lines.tolist() == [reader.line_num + 1 for _ in reader][:-1]


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
@pytest.mark.parametrize("header", ["", "prediction\n"])
def test_a_bare_file_has_a_label_on_each_line(write, registry, name, header):
    labels = ["I cannot answer", "very good", "no, sorry", "very good", "007"]
    table = read_table(write(header + "\n".join(labels) + "\n", name), ReadOptions(), registry)
    assert table.frame.to_series().to_list() == labels
    assert (table.named, table.place(1)) == (bool(header), f"{name}, line {2 + bool(header)}")


def test_a_score_table_keeps_its_header(write, registry):
    table = read_table(
        write("set,C4.5,1-NN\niris,0.9,0.8\nwine,0.7,0.6\n"), ReadOptions(), registry
    )
    assert table.frame.to_dict(as_series=False)["1-NN"] == ["0.8", "0.6"]


def test_a_stray_line_is_quoted(load, write):
    with pytest.raises(InputError, match=r"line 5: the row has 1 field.*starts with '```'"):
        load(write("```csv\nlabel,text\na,one\nb,two\n```\n"))


def lines_with_two_stray_quotes(separator, opens, closes, label_first=True):
    pairs = [("ab"[row % 2], f"text number {row}") for row in range(12)]
    pairs[opens], pairs[closes] = (pairs[opens][0], '"open'), (pairs[closes][0], 'it is 5"')
    return pairs, [separator.join(pair if label_first else pair[::-1]) for pair in pairs]


@pytest.mark.parametrize("separator", ["\t", ","])
@pytest.mark.parametrize("label_first", [True, False])
@pytest.mark.parametrize(("opens", "closes"), [(0, 5), (3, 4), (6, 11)])
def test_two_stray_quotes_swallow_no_rows(load, write, rows, separator, label_first, opens, closes):
    pairs, lines = lines_with_two_stray_quotes(separator, opens, closes, label_first)
    columns = ["label", "text"] if label_first else ["text", "label"]
    assert rows(load(write("\n".join(lines)), columns=columns)) == pairs


def test_stray_quotes_among_proper_ones_are_refused_with_their_lines(load, write):
    lines = [*lines_with_two_stray_quotes(",", 2, 7)[1], 'a,"quoted, properly"']
    with pytest.raises(InputError, match=r"line 4: the quote .* closes on line 9"):
        load(write("\n".join(["label,text", *lines])))


def test_a_quoted_field_of_a_tsv_may_hold_a_line_break_and_a_tab(load, write, rows):
    dataset = load(
        write('label\ttext\na\tone\nb\t"two\nlines\there"\na\tthree\nb\tfour\n', "a.tsv")
    )
    assert rows(dataset)[1] == ("b", "two\nlines\there")


@pytest.mark.parametrize(
    ("encodings", "second_header"),
    [
        (("utf-8-sig", "utf-8-sig"), HEADER),
        (("utf-16", "utf-16"), HEADER),
        (("utf-8", "utf-8-sig"), ("Label", " TEXT")),
        (("utf-8-sig", "cp1252"), HEADER),
        (("cp1252", "utf-8-sig"), HEADER),
    ],
)
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_concatenated_files_are_one_table(load, write, rows, encodings, second_header, quoting):
    parts = [saved([header, *TEXTS], quoting=quoting) for header in (HEADER, second_header)]
    assert rows(load(write(b"".join(map(str.encode, parts, encodings))))) == TEXTS * 2


def test_concatenated_files_must_order_their_columns_alike(load, write):
    with pytest.raises(InputError, match=r"line 8: the header appears again.*another order"):
        load(write(CLEAN + RESAVED["other order"]))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize(
    "text", ["Hyvää päivää, ääni on hyvä", "„groß“ und süß…", "« voilà\xa0»", "Þú ert góður"]
)
def test_western_languages_need_no_named_encoding(load, write, rows, text, encoding):
    expected = [("0", text), ("1", "Älä käytä tätä")] * 10
    content = saved([HEADER, *expected], delimiter="\t").encode(encoding)
    assert rows(load(write(content, "a.tsv"))) == expected


TREES = [("oak" if i % 2 else "red elm", i + 0.5, 9.25 - i) for i in range(8)]


@pytest.mark.parametrize("separator", ["\t", " ", ",", ";"])
@pytest.mark.parametrize("name", ["{}", "tree {}"])
def test_rs_row_names_are_ids(load, write, rows, separator, name):
    named = [(name.format(i), *row[1:], row[0]) for i, row in enumerate(TREES, 1)]
    dialect = {"delimiter": separator, "quoting": csv.QUOTE_NONNUMERIC}
    dataset = load(write(saved([("height", "width", "class"), *named], **dialect), "a.txt"))
    assert rows(dataset) == TREES
    assert dataset.ids.to_list() == [row[0] for row in named]


def test_rs_row_names_need_no_quotes(load, write, rows):
    content = "height width class\n1 1.5 2 a\n2 2.5 3 b\n3 0.5 2 a\n"
    assert rows(load(write(content, "a.txt"))) == [("a", 1.5, 2), ("b", 2.5, 3), ("a", 0.5, 2)]


@pytest.mark.parametrize(
    "content",
    [
        "text,label\nwell, yes,a\nno, never,b\nso, so,a\n",
        "x,label\n1.5,a,9\n2.5,b,8\n3.5,a,7\n",
        "id,label\n1,a,9\n2,b,8\n3,a,7\n",
    ],
)
def test_an_extra_field_is_not_taken_for_row_names(load, write, content):
    with pytest.raises(InputError, match="line 2: the row has 3 fields"):
        load(write(content))


@pytest.mark.parametrize("separator", [",", ";"])
@pytest.mark.parametrize("way", ["all", "where needed", "with empty columns"])
def test_rows_that_a_spreadsheet_wrapped_in_quotes(load, write, rows, separator, way):
    expected = [row for row in TEXTS if "\n" not in row[1]]
    inner = csv.QUOTE_MINIMAL if way == "where needed" else csv.QUOTE_ALL
    lines = saved([HEADER, *expected], delimiter=separator, quoting=inner).splitlines()
    spare = ("", "") if way == "with empty columns" else ()
    content = saved([(line, *spare) for line in lines], delimiter=",;"[separator == ","])
    assert rows(load(write(content))) == expected


@pytest.mark.parametrize("header", ["", "text\n"])
def test_one_column_of_quoted_texts_is_not_unwrapped(write, registry, header):
    table = read_table(write(header + '"good, fine"\n"bad, dull"\n'), ReadOptions(), registry)
    assert table.frame.rows() == [("good, fine",), ("bad, dull",)]


@pytest.mark.parametrize(
    "units", [("-", "-", "-"), ("", "m", "cm"), ("-", "°C", "%"), ("[name]", "[m]", "")]
)
def test_a_row_of_units_is_left_out_and_reported(load, write, rows, units):
    dataset = load(write(saved([("class", "height", "width"), units, *TREES]) * 2))
    assert rows(dataset) == TREES * 2
    [finding] = dataset.findings
    assert (finding.code, "line 2" in finding.message) == ("units_row", True)


@pytest.mark.parametrize("row", [("species", "m", "cm"), ("category", "count", "")])
def test_a_row_that_may_be_units_or_an_example_is_refused(load, write, row):
    with pytest.raises(InputError, match=r"line 2: this row .* If it gives units"):
        load(write(saved([("class", "height", "width"), row, *TREES])))


def test_a_first_row_of_missing_numbers_is_not_units(load, write, rows):
    dataset = load(write(saved([("class", "height", "width"), ("oak", "NA", "?"), *TREES])))
    assert rows(dataset) == [("oak", None, None), *TREES]


@pytest.mark.parametrize(
    "content",
    [
        "7,3.5,a\n1,2,3,a\n2,3,4,b\n3,4,5,a\n",
        "x,no\nred,x,no\nblue,y,yes\ngreen,x,no\n",
        "red\nblue,z,maybe\nred,x,no\ngreen,y,yes\nred,x,no\n",
    ],
)
def test_a_short_first_row_is_not_taken_for_a_header(load, write, content):
    with pytest.raises(InputError, match=r"line 1: the row has \d fields?, but most rows have"):
        load(write(content))


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
@pytest.mark.parametrize("comma", [",", ", ", ";"])
def test_a_comma_in_every_text_does_not_separate_fields(load, write, rows, name, comma):
    expected = [("ab"[i % 2], f"word{i}{comma}and more{i}") for i in range(8)]
    body = "".join(f"{label} {text}\n" for label, text in expected)
    assert rows(load(write("label text\n" + body, name))) == expected
    assert rows(load(write(body, name), columns=HEADER)) == expected
    with pytest.raises(InputError, match="--columns label,text"):
        load(write(body, name))


def test_decimal_commas_between_spaces(load, write, rows):
    content = "".join(f"{i},5 {i},25 {'ab'[i % 2]}\n" for i in range(6))
    expected = [("ab"[i % 2], i + 0.5, i + 0.25) for i in range(6)]
    assert rows(load(write(content, "a.txt"), label="3")) == expected
    assert rows(load(write("height width class\n" + content, "a.txt"))) == expected


@pytest.mark.parametrize("prefix", ["", "u"])
def test_a_short_first_row_with_an_id_is_not_rs_header(load, write, prefix):
    body = "".join(f"{prefix}{i},words of row {i},{i % 2}\n" for i in range(1, 6))
    with pytest.raises(InputError, match=r"the row has \d fields"):
        load(write(f"{prefix}0,hello\n{body}"))

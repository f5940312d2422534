import polars as pl
import pytest

from evalkit.core.errors import InputError, UsageError

PROSE = [f"this is long sentence number {i} of a few" for i in range(30)]
LABELS = ["a", "b"] * 15


def test_roles_of_a_table(load):
    frame = pl.DataFrame(
        {
            "n": range(30),
            "OrderId": range(500, 530),
            "code": [f"k{i}" for i in range(30)],
            "name": [f"Big Shop Number{i} Ltd" for i in range(30)],
            "paid": ["1.5", "2", "NA"] * 10,
            "doors": ["2", "4", "5more"] * 10,
            "comment": ["see the note above"] + [None] * 29,
            "author": ["x", "y", "z"] * 10,
            "leak": LABELS,
            "Class": LABELS,
        }
    )
    assert load(frame, group="Author", ignore=["leak"]).source.roles == {
        "label": ("Class",),
        "id": ("n",),
        "group": ("author",),
        "numeric": ("paid",),
        "categorical": ("doors", "comment"),
        "free text": ("name",),
        "ignored": ("OrderId", "code", "leak"),
    }


def test_prose_is_the_text_under_any_name(load):
    dataset = load(pl.DataFrame({"v1": LABELS, "v2": PROSE}))
    assert dataset.source.roles == {"label": ("v1",), "text": ("v2",)}
    dataset = load(pl.DataFrame({"said": PROSE, "stars": [1, 5] * 15, "y": LABELS}))
    assert (dataset.inputs.text.to_list(), dataset.inputs.table.columns) == (PROSE, ["stars"])


def test_an_ambiguous_file_lists_its_columns(load):
    frame = pl.DataFrame({"premise": PROSE, "claim": PROSE, "verdict": LABELS})
    with pytest.raises(InputError, match=r"(?s)Add --label COL.*'verdict', such as 'a'"):
        load(frame)
    with pytest.raises(InputError, match=r"(?s)Add --text COL.*'premise'.*'claim'"):
        load(frame, label="verdict")
    with pytest.raises(
        InputError, match=r"no column 'verdikt' for --label. Did you mean 'verdict'"
    ):
        load(frame, label="verdikt")
    with pytest.raises(UsageError, match="is the label"):
        load(frame, label="verdict", text="verdict")


def test_missing_values(load, write, rows):
    file = write("x,c,label\n1,none,a\nNA,?,b\n?,,a\n,NA,b\n-99,unknown,a\n-,red,b\n")
    dataset = load(file, missing=["-99", "unknown"])
    assert [row[1:] for row in rows(dataset)] == [(1, "none"), *[(None, None)] * 4, (None, "red")]
    assert dataset.inputs.table.dtypes == [pl.Float64, pl.Enum(["none", "red"])]


@pytest.mark.parametrize(
    "content",
    [
        "x;z;label\n1,5;1.200;a\n-1.234,5;30;b\n",
        'x,z,label\n"1,5",1200,a\n"-1 234,5",30,b\n',
        'x,z,label\n1.5,"1,200",a\n"-1,234.5",30,b\n',
        "x,z,label\n $1.50 ,1.2e3,a\n−1234.5,30%,b\n",
        'x,z,label\n1.5,1200,a\n"1,234.50-",30,b\n',
    ],
)
def test_numbers_as_people_write_them(load, write, rows, content):
    assert rows(load(write(content))) == [("a", 1.5, 1200), ("b", -1234.5, 30)]


@pytest.mark.parametrize("stray", ["12 kg", "inf", '"2,5"'])
def test_a_stray_value_does_not_turn_numbers_into_categories(load, write, stray):
    file = write("x,label\n" + "".join(f"{i}.5,{i % 2}\n" for i in range(12)) + f"{stray},1\n")
    with pytest.raises(InputError, match=r"a.csv, line 14: 'x'"):
        load(file)
    assert load(file, missing=[stray.strip('"')]).inputs.table["x"].null_count() == 1


def test_near_twin_categories_are_merged_aloud(load, write):
    dataset = load(write("sex,gene,label\nMale,Aa,a\nmale,aa,b\nmale,AA,a\n"))
    assert dataset.inputs.table.rows() == [("male", "Aa"), ("male", "aa"), ("male", "AA")]
    assert "'Male' as 'male' in 'sex'" in dataset.findings[0].message


def test_a_test_file_is_matched_by_name(load, write, rows):
    train = write("x,c,label\n1,red,1\n2,blue,0\n")
    dataset = load(train, test=write("LABEL;extra;C;x\n1.0;z;green;3\n", "b.csv"))
    assert rows(dataset) == [("1", 1, "red"), ("0", 2, "blue"), ("1", 3, "green")]
    assert (dataset.test_start, dataset.positions.tolist()) == (2, [0, 1, 0])
    with pytest.raises(InputError, match=r"b.csv lacks 'c'"):
        load(train, test=write("x,label\n1,1\n", "b.csv"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("new.txt", "one, two\n#three four\n"),
        ("new.txt", 'id,text\n1,"one, two"\n2,#three four\n'),
        ("new.txt", "?\tone, two\n?\t#three four\n"),
        ("new.csv", 'text\n"one, two"\n#three four\n'),
        ("new.csv", 'text,label\n"one, two",junk\n#three four,\n'),
        ("new.jsonl", '{"Text": "one, two"}\n{"Text": "#three four"}\n'),
        (None, ["one, two", "#three four"]),
    ],
)
def test_unlabelled_texts(load, write, rows, name, content):
    new = write(content, name) if name else content
    dataset = load(write("label,text\na,b c\nb,c d\n"), unlabelled=new)
    assert rows(dataset)[2:] == [(None, "one, two"), (None, "#three four")]
    assert (dataset.target.classes, dataset.test_start, dataset.findings) == (("a", "b"), 2, ())


@pytest.mark.parametrize("content", ["5,6\n7,8\n", "5,?,6\n7,?,8\n", "z,x\n6,5\n8,7\n"])
def test_unlabelled_rows_of_a_table(load, write, rows, content):
    columns = ["x", "label", "z"]
    dataset = load(write("1,a,2\n3,b,4\n"), unlabelled=write(content, "new.csv"), columns=columns)
    assert rows(dataset)[2:] == [(None, 5, 6), (None, 7, 8)]


def test_a_row_without_a_group_is_refused(load, write):
    with pytest.raises(InputError, match="line 3: the row has no group"):
        load(write("label,text,who\na,b c,x\nb,c d,\n"), group="who")


def test_words_may_be_their_own_ids(load, write):
    files = [write("oak\nelm\n", "a.txt"), write("cod\neel\n", "b.txt")]
    dataset = load("tree={},fish={}".format(*files), id="text")
    assert dataset.ids.to_list() == dataset.inputs.text.to_list() == ["oak", "elm", "cod", "eel"]


def test_a_text_column_with_no_text_is_refused(load, write):
    with pytest.raises(InputError, match="'text' is empty in every row"):
        load(write("label,text\na,\nb, \na,\n"))


@pytest.mark.parametrize("header", ["text,label", "word,label", "review,label"])
def test_the_text_of_a_csv_file_may_be_its_id(load, write, header):
    dataset = load(write(f"{header}\noak,a\nelm,a\ncod,b\n"), id=header.split(",")[0])
    assert dataset.ids.to_list() == dataset.inputs.text.to_list() == ["oak", "elm", "cod"]


@pytest.mark.parametrize("twin", ["10 to 20\0", "10 to\n20", "10  to 20", "10\0 to 20"])
def test_a_nul_or_a_line_break_makes_no_new_category(load, twin):
    frame = pl.DataFrame({"age": ["10 to 20", "10 to 20", twin, "old"], "kind": list("pqpq")})
    dataset = load(frame.with_columns(label="kind"))
    assert dataset.inputs.table["age"].to_list() == ["10 to 20"] * 3 + ["old"]


def test_empty_columns_are_no_features(load, write):
    assert load(write("label,text,unused\na,b c,\nb,c d,\n")).inputs.table is None
    with pytest.raises(InputError, match="has no features"):
        load(write("label,unused,spare\na,,NA\nb,,NA\n"))


def _two_valued(header):
    cells = {"amount": "{}.5", "text": "a few words {}", "Message": "a few words {}"}
    names = header.split(",")
    lines = [",".join(cells.get(n, "pq"[i % 2]).format(i * 7) for n in names) for i in range(12)]
    return "\n".join([header, *lines])


@pytest.mark.parametrize(
    "header", ["amount,category,is_fraud", "hasChurned,amount,category", "category,amount,sold"]
)
def test_a_weakly_named_label_with_a_rival_must_be_named(load, write, header):
    with pytest.raises(InputError, match="which column is the label"):
        load(write(_two_valued(header)))
    assert load("a.csv", label="category").source.roles["label"] == ("category",)


@pytest.mark.parametrize(
    ("header", "label"),
    [
        ("text,category", "category"),
        ("Category,Message", "Category"),
        ("has_loan,amount,y", "y"),
        ("island,amount,category", "category"),
    ],
)
def test_a_weakly_named_label_without_a_rival_is_used(load, write, header, label):
    assert load(write(_two_valued(header))).source.roles["label"] == (label,)

from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

import evalkit
from evalkit.core.errors import InputError
from tests.experiments import cli, cli_json, pooled, run

DAYS = [datetime(2023, 9, 1) + timedelta(days=11 * i) for i in range(40)]
EPOCH = datetime(1970, 1, 1)
FEATURES = [((d - EPOCH).days, f"{d.month:02}", f"{d.isoweekday():02}") for d in DAYS]


def table(cells):
    return pl.DataFrame({"when": cells, "label": ["a", "b"] * (len(cells) // 2)})


def days(dataset):
    return [EPOCH + timedelta(seconds=round(n * 86_400)) for n in dataset.inputs.table["when"]]


@pytest.mark.parametrize(
    "spelling",
    [
        *("{:%Y-%m-%d}", "{:%Y/%m/%d}", "{:%Y.%m.%d}", "{:%Y%m%d}", "{:%Y%m%dT%H%M%SZ}"),
        *("{:%d/%m/%Y}", "{:%m/%d/%Y}", "{:%d.%m.%Y}", "{:%d-%m-%Y}", "{:%d/%m/%y}", "{:%d.%m.%y}"),
        *("{0.month}/{0.day}/{0:%y}", "{0.day}. {0.month}. {0.year}", "{0.year}-{0.month}-{0.day}"),
        *("{0:%b} {0.day}, {0.year}", "{:%d %B %Y}", "{:%d-%b-%y}", "{:%d%b%Y}", "{:%b. %d, %Y}"),
        *("{:%A, %B %d, %Y}", "{0:%B} {0.day}th, {0.year}", "{0.year}年{0.month}月{0.day}日"),
        *("{:%Y-%m-%d %H:%M:%S}", "{:%Y-%m-%dT%H:%M:%S.%fZ}", "{:%Y-%m-%dT%H:%M:%S+00:00}"),
        *("{:%Y-%m-%d %H:%M:%S UTC}", "{:%m/%d/%Y %I:%M %p}", "{0:%d/%m/%Y} 0:00"),
        *("{:%a %b %d %H:%M:%S +0000 %Y}", "{:%a, %d %b %Y %H:%M:%S GMT}", "{:%d/%b/%Y:%H:%M:%S}"),
        *("{:%a %b %d %H:%M:%S PDT %Y}", "{:%b %d, %Y at %I:%M%p}", "{:%Y-%m-%d %H:%M:%S,000}"),
        *("{:%Y%m%d %H:%M}", "{:%Y-%m-%dT%H:%M:%S+00:00[Europe/London]}"),
    ],
)
def test_a_date_is_a_number_with_month_and_weekday_however_it_is_spelled(load, write, spelling):
    dataset = load(write(table([spelling.format(day) for day in DAYS]).write_csv()))
    assert dataset.inputs.table.rows() == FEATURES
    assert dataset.source.roles == {"label": ("label",), "numeric": ("when",)}


@pytest.mark.parametrize(
    "cells",
    [
        pl.Series(DAYS),
        pl.Series(DAYS).dt.date(),
        pl.Series(DAYS).dt.replace_time_zone("UTC"),
        pd.Series(DAYS),
        pd.Series(DAYS).astype("datetime64[s]"),
        pd.Series([day.replace(tzinfo=UTC) for day in DAYS]),
        pd.Series([day.date() for day in DAYS]),
        pd.Series(DAYS).dt.to_period("D"),
    ],
    ids=lambda cells: str(cells.dtype),
)
def test_a_frames_date_types_are_read_alike(load, cells):
    kind = pl.DataFrame if isinstance(cells, pl.Series) else pd.DataFrame
    assert load(kind({"when": cells, "label": ["a", "b"] * 20})).inputs.table.rows() == FEATURES


def test_a_workbooks_and_a_parquet_files_dates_are_dates(load, write):
    frame = table([day.date() for day in DAYS])
    frame.write_excel(write(b"", "a.xlsx"))
    frame.write_parquet(write(b"", "a.parquet"))
    assert load("a.xlsx").inputs.table.rows() == load("a.parquet").inputs.table.rows() == FEATURES


def test_an_arff_date_and_an_unnamed_index_of_dates_are_dates(load, write):
    rows = "".join(f"{day:%Y-%m-%dT%H:%M:%S},{'ab'[i % 2]}\n" for i, day in enumerate(DAYS))
    header = "@relation r\n@attribute when date\n@attribute class {a,b}\n@data\n"
    assert load(write(header + rows, "a.arff")).inputs.table.rows() == FEATURES
    indexed = pd.DataFrame({"x": range(40), "label": ["a", "b"] * 20}, DAYS).to_csv()
    assert load(write(indexed)).inputs.table.drop("x").rows() == FEATURES


def test_the_number_is_the_instant_and_the_calendar_is_local(load):
    dataset = load(table(["2024-12-31T23:30:00-05:00", "2025-01-01 10:00:00 +0530"]))
    assert days(dataset) == [datetime(2025, 1, 1, 4, 30)] * 2
    assert dataset.inputs.table.drop("when").rows() == [("12", "02", "23"), ("01", "03", "10")]


def test_spellings_may_be_mixed_and_dates_missing(load):
    cells = ["2024-09-05", "5 Sept 2024", "25/09/2024", "SEP 5 2024", "NA", "-", "0000-00-00", None]
    numbers = load(table(cells)).inputs.table["when"].to_list()
    fifth = (date(2024, 9, 5) - EPOCH.date()).days
    assert numbers == [fifth, fifth, fifth + 20, fifth, *[None] * 4]


@pytest.mark.parametrize("cells", [["2024-01", "2024-03"], ["Jan 2024", "March 2024"]])
def test_a_month_is_its_first_day(load, cells):
    assert days(load(table(cells))) == [datetime(2024, 1, 1), datetime(2024, 3, 1)]


@pytest.mark.parametrize(
    "cells",
    [
        ["1.2.10", "1.3.11"],
        ["2011-12", "2012-13"],
        ["10:20:30", "11:20:30"],
        ["45-67-89", "32-54-76"],
        ["May", "June"],
        ["10-19", "20-29"],
        ["born 5 May 2020", "born 6 May 2020"],
    ],
)
def test_what_only_resembles_a_date_stays_a_category(load, cells):
    assert load(table(cells).with_row_index("x", 5)).inputs.table["when"].to_list() == cells


def test_numbers_of_eight_digits_stay_numbers(load):
    assert load(table([20240101, 20249999])).inputs.table.rows() == [(20240101,), (20249999,)]


@pytest.mark.parametrize(
    ("cells", "readings"),
    [
        (["01/02/2024", "03/04/2024"], {"dmy": (2024, 2, 1), "mdy": (2024, 1, 2)}),
        (["1.2.2024 00:00", "1.3.2024 00:00"], {"dmy": (2024, 2, 1), "mdy": (2024, 1, 2)}),
        (["24/02/13", "24/03/15"], {"dmy": (2013, 2, 24), "ymd": (2024, 2, 13)}),
    ],
)
def test_an_order_that_no_value_settles_is_asked_for(load, cells, readings):
    with pytest.raises(InputError, match="row 1: which date is") as error:
        load(table(cells))
    assert str(error.value).count("--date-order") == len(readings)
    for order, first in readings.items():
        assert f"--date-order {order}" in str(error.value)
        assert days(load(table(cells), date_order=order))[0] == datetime(*first)


def test_the_advised_order_works_and_only_pipelines_that_read_the_dates_need_it(write):
    rows = [f"word{i % 2} w{i},0{i % 9 + 1}/01/2024,{i % 2}\n" for i in range(40)]
    path = write("text,when,label\n" + "".join(rows))
    assert cli_json("compare", path, "nb")["data"]["rows"] == 40
    assert "--date-order mdy" in cli("compare", path, "columns+logistic").stderr
    report = cli_json("compare", path, "columns+logistic", "--date-order", "mdy")
    assert report["source"]["columns"]["numeric"] == ["when"]


def test_a_date_that_contradicts_the_given_order_is_refused(load):
    with pytest.raises(InputError, match="but here '12/31/2024'"):
        load(table(["12/31/2024", "01/02/2024"]), date_order="dmy")


@pytest.mark.parametrize("side", ["test", "unlabelled"])
def test_other_files_get_the_training_files_reading(load, side):
    train = table(["12/31/2024", "01/05/2024"])
    found = days(load(train, **{side: table(["01/02/2024", "2024-03-04"])}))
    assert found[2:] == [datetime(2024, 1, 2), datetime(2024, 3, 4)]
    with pytest.raises(InputError, match=r"row 2: 'when' holds dates .* but here '31/12/2024'"):
        load(train, **{side: table(["01/02/2024", "31/12/2024"])})


@pytest.mark.parametrize("stray", ["soon", "30/02/2024", "12/31/2024"])
def test_a_stray_value_does_not_turn_dates_into_categories(load, stray):
    frame = table([f"{day:%d/%m/%Y}" for day in DAYS[:39]] + [stray])
    with pytest.raises(InputError, match=f"row 40: 'when' holds dates .* but here '{stray}'"):
        load(frame)
    assert load(frame, missing=[stray]).inputs.table["when"].null_count() == 1


@pytest.mark.parametrize(
    "rule", [lambda day: day.year > 2021, lambda day: day.weekday() > 3, lambda day: day.month % 2]
)
def test_a_trend_a_weekday_or_a_month_is_learned(rule):
    steps = np.random.default_rng(0).choice(1460, 300, replace=False).tolist()
    dates = [date(2020, 1, 1) + timedelta(step) for step in steps]
    labels = [str(rule(day)) for day in dates]
    frame = pl.DataFrame({"when": [f"{day:%d %b %Y}" for day in dates], "label": labels})
    assert (pooled(run(frame, "logistic"))[0] == labels).mean() > 0.95


def test_options_may_name_a_column_of_dates():
    when = ["01/02/2024", "13/02/2024", "14/02/2024"] * 20
    frame = pl.DataFrame({"when": when, "x": np.arange(60) / 7, "label": ["a", "b"] * 30})
    for options in ({"group": "when", "folds": 3}, {"split": "predefined(when)"}):
        folds = evalkit.splits(frame, **options)
        assert [len({when[row] for row in fold.test}) for fold in folds] == [1, 1, 1]
    assert "13/02/2024" in str(evalkit.compare(frame, "logistic", slice="when"))

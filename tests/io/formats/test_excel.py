import pytest
import xlsxwriter

from evalkit.core.errors import InputError

ROWS = [("label", "text"), ("a", "one"), ("b", "two"), ("a", "three")]


@pytest.fixture
def workbook(write):
    def workbook(**sheets):
        with xlsxwriter.Workbook(write(b"", "a.xlsx")) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for at, row in enumerate(rows):
                    sheet.write_row(at, 0, row)
        return "a.xlsx"

    return workbook


def test_sheets_that_are_not_read_are_named(load, rows, workbook):
    dataset = load(workbook(Old=[("class", "x"), ("p", 1), ("q", 2)], Data=ROWS, Empty=[]))
    assert rows(dataset) == ROWS[1:]
    assert "and not 'Old'. To read another, give 'a.xlsx#Old'" in dataset.findings[0].message
    named = load("a.xlsx#Old")
    assert (rows(named), named.findings) == ([("p", 1), ("q", 2)], ())


def test_of_sheets_with_the_same_columns_one_must_be_named(load, rows, workbook):
    with pytest.raises(InputError, match=r"'a\.xlsx#train' or 'a\.xlsx#test'"):
        load(workbook(train=ROWS, test=ROWS[:3]))
    assert rows(load("a.xlsx#train", test="a.xlsx#test")) == ROWS[1:] + ROWS[1:3]
    with pytest.raises(InputError, match=r"no sheet 'tests'\. Did you mean 'test'"):
        load("a.xlsx#tests")

import polars as pl
import pytest

from evalkit.core.errors import InputError

AMOUNTS = [470, 12, 1250, 3]


def frame(cells):
    return pl.DataFrame({"x": cells, "label": ["a", "b"] * 2})


@pytest.mark.parametrize(
    "form", ["₹{}", "{} kg", "USD {:,}", "{}km/h", "R$ {}", "{} months", "{}°C"]
)
def test_amounts_in_one_unit_are_numbers(load, form):
    assert load(frame([form.format(n) for n in AMOUNTS])).inputs.table["x"].to_list() == AMOUNTS


@pytest.mark.parametrize("cells", [["Room 1", "Room 2"], ["1 kg", "500 g"], ["1st", "2nd"]])
def test_codes_and_mixed_units_are_categories(load, cells):
    assert load(frame(cells * 2)).source.roles["categorical"] == ("x",)


def test_a_test_set_in_another_unit_is_refused(load):
    with pytest.raises(InputError, match="470 lb"):
        load(frame([f"{n} kg" for n in AMOUNTS]), test=frame([f"{n} lb" for n in AMOUNTS]))


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["950", "1.250", "2.000", "300"], [950, 1250, 2000, 300]),
        (["950 €", "1.250 €", "12.000 €", "30 €"], [950, 1250, 12000, 30]),
        (["950", "1.250", "2.5", "300"], [950, 1.25, 2.5, 300]),
        (["1950", "1.250", "2.125", "300"], [1950, 1.25, 2.125, 300]),
        (["2", "1.125", "2.375", "3"], [2, 1.125, 2.375, 3]),
    ],
)
def test_the_column_settles_whether_a_point_separates_thousands(load, cells, numbers):
    assert load(frame(cells)).inputs.table["x"].to_list() == numbers


@pytest.mark.parametrize("suffix", ["K", "k", "M", " million"])
def test_a_multiplier_beside_plain_numbers_is_refused(load, suffix):
    cells = [f"12{suffix}", f"1.5{suffix}", f"3{suffix}"]
    with pytest.raises(InputError, match=r"'850'.*a unit or a multiplier"):
        load(frame([*cells, "850"]))
    assert load(frame([*cells, "0"])).inputs.table["x"].to_list() == [12, 1.5, 3, 0]

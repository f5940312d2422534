import io
import json
import zipfile
from types import SimpleNamespace

import polars as pl
import pytest

from evalkit.core.errors import InputError
from evalkit.pipeline.registry import Registry, _register
from evalkit.plugin import Reader, Table, hookimpl

ROWS = [("a", "one"), ("b", "two")]


class Bundle(Reader):
    suffixes = (".bundle",)

    def read(self, file, reading):
        archive = zipfile.ZipFile(io.BytesIO(file.data))
        return Pairs().read(SimpleNamespace(data=archive.read("rows.json")), reading)


class Pairs(Reader):
    suffixes = (".pairs",)

    def read(self, file, reading):
        return Table(
            pl.DataFrame(list(json.loads(file.data).items()), ["label", "text"], orient="row")
        )


@pytest.fixture
def registry():
    registry, module = (
        Registry(),
        SimpleNamespace(evalkit_readers=hookimpl(lambda: [Bundle, Pairs])),
    )
    registry.others = [_register("mine", "a test", [module])]
    return registry


def zipped(*names):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name in names:
            archive.writestr(name, json.dumps(dict(ROWS)))
    return out.getvalue()


@pytest.mark.parametrize("members", [["rows.json"], ["rows.json", "meta.json"]])
@pytest.mark.parametrize(("name", "reader"), [("a.bundle", None), ("a.zip", "bundle")])
def test_a_plugin_gets_its_own_archive_whole(load, write, rows, members, name, reader):
    assert rows(load(write(zipped(*members), name), reader=reader)) == ROWS


@pytest.mark.parametrize(("name", "reader"), [("a.pairs", None), ("a.json", "pairs")])
def test_a_plugin_comes_before_a_built_in_that_knows_the_content(load, write, rows, name, reader):
    assert rows(load(write(json.dumps(dict(ROWS)), name), reader=reader)) == ROWS


@pytest.mark.parametrize("reader", [None, "pairs"])
@pytest.mark.parametrize("name", ["a.zip", "a.pairs.zip"])
def test_a_zipped_file_of_a_plugins_format_is_unpacked(load, write, rows, name, reader):
    assert rows(load(write(zipped("a.pairs"), name), reader=reader)) == ROWS


def test_an_archive_that_no_plugin_claims_is_refused(load, write):
    with pytest.raises(InputError, match="Unpack it"):
        load(write(zipped("a", "b"), "a.zip"))

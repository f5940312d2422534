"""Which columns a pipeline reads in a table that has prose."""

import numpy as np
import polars as pl
import pytest

import evalkit
from evalkit.core.errors import InputError
from tests.experiments import WORDS, pooled, prepare, run


def customers(*prose):
    """A table whose label follows a number, beside columns of random words."""
    random = np.random.default_rng(0)
    spend = random.normal(size=200)
    words = {name: [" ".join(random.choice(WORDS, 8)) for _ in spend] for name in prose}
    return pl.DataFrame({"spend": spend, **words, "label": np.where(spend > 0, "a", "b")})


def accuracy(frame, pipeline, **options):
    return (pooled(run(frame, [pipeline], **options))[0] == frame["label"].to_numpy()).mean()


@pytest.mark.parametrize("prose", [["remarks"], ["Comment"], ["message"], ["notes", "description"]])
@pytest.mark.parametrize("pipeline", ["logistic", "nb", "tfidf+logistic"])
def test_prose_in_a_table_drops_no_column(prose, pipeline):
    assert accuracy(customers(*prose), pipeline) > 0.8


def test_the_prose_is_read_too():
    frame = customers("title", "body").with_columns(
        title=pl.concat_str("label", "title", separator="x ")
    )
    assert accuracy(frame.drop("spend"), "nb") > 0.9
    assert accuracy(frame.drop("spend").rename({"title": "body", "body": "title"}), "nb") > 0.9


@pytest.mark.parametrize(
    ("name", "options"), [("text", {}), ("Tweet", {}), ("remarks", {"text": "remarks"})]
)
def test_a_column_that_is_said_to_be_the_text_is_read_alone(name, options):
    experiment = prepare(customers(name), "logistic", **options)
    assert not experiment.grids[0].reads_columns(experiment.dataset.inputs)
    assert experiment.rows.source.roles["ignored"] == ("spend",)


def test_the_default_pipelines_read_everything():
    experiment = prepare(customers("remarks"), None)
    reads = [{each.featurizer.reads for each in grid.extractions} for grid in experiment.grids]
    assert reads == [{"inputs", "tokens"}] * 3


def test_a_named_featurizer_reads_what_it_says_and_the_report_tells():
    frame = customers("remarks")
    result = run(frame, ["words+nb", "stopwords+nb", "majority"])
    [message] = [each.message for each in result.findings if each.code == "columns_unread"]
    assert "only 'remarks' is read by 'words+nb'. " in message
    assert (pooled(result)[0] == pooled(run(frame, "nb", text="remarks"))[0]).all()
    assert accuracy(frame, "words+binned_columns+nb") > 0.8


def test_rows_to_predict_need_the_columns_that_are_read():
    frame = customers("remarks")
    with pytest.raises(InputError, match=r"lacks 'spend'.* --text remarks"):
        evalkit.predict(frame, "nb", on=frame.select("remarks"))
    for options in ({"text": "remarks"}, {"ignore": "spend"}):
        assert len(evalkit.predict(frame, "nb", on=frame.select("remarks"), **options)) == 200

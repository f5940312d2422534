import numpy as np
import pytest

from evalkit.core.errors import UsageError

TWEETS = {"columns": ["label", "id", "date", "query", "user", "text"]}
REVIEWS = {"columns": ["topic", "label", "id", "text"]}


@pytest.mark.parametrize(
    ("name", "options", "count", "classes", "kind"),
    [
        ("tweets/train_20k.csv", TWEETS, 20_000, 2, "text"),
        ("tweets/test_498.csv", TWEETS, 498, 3, "text"),
        ("tweets/train_20k_windows1252.csv", TWEETS, 20_000, 2, "text"),
        ("tweets/test_498_excel_mac.csv", TWEETS, 498, 3, "text"),
        ("reviews/all_sentiment_shuffled.txt", REVIEWS, 5000, 2, "text"),
        ("sms/sms.tsv", {}, 5574, 2, "text"),
        ("intents/train.csv", {}, 10_003, 77, "text"),
        ("intents/test.csv", {}, 3080, 77, "text"),
        ("us=cities/usCities100.txt,ru=cities/russiaCitiesNext50.txt", {}, 150, 2, "text"),
        ("hashtag/weatherdata.v1", {}, 175, 2, "text"),
        ("other-scripts/waimai_10k.csv", {}, 11_987, 2, "text"),
        ("other-scripts/tweets_hindi.csv", {}, 10_000, 2, "text"),
        ("wals/language.csv", {"label": "family"}, 2679, 232, "table"),
        ("tables/titanic.csv", {"label": "survived"}, 891, 2, "table"),
        ("tables/credit-g.arff", {}, 1000, 2, "table"),
        ("tables/vote.arff", {}, 435, 2, "table"),
        ("tables/heart_scale", {}, 270, 2, "matrix"),
        pytest.param("tweets/train_1600k.csv.xz", {}, 1_600_000, 2, "text", marks=pytest.mark.slow),
    ],
)
def test_real_data_loads_whole(load, data, monkeypatch, name, options, count, classes, kind):
    monkeypatch.chdir(data)
    dataset = load(name, **options)
    assert (len(dataset), len(dataset.target.classes), dataset.inputs.kind) == (
        count,
        classes,
        kind,
    )


def test_codes_that_name_a_language_are_not_features(load, data):
    roles = load(data / "wals/language.csv", label="family").source.roles
    assert roles["ignored"] == ("wals_code", "iso_code", "glottocode", "Name")
    assert (roles["numeric"], len(roles["categorical"])) == (("latitude", "longitude"), 195)


def test_the_example_tickets(load):
    tickets = load("example:tickets")
    assert tickets.target.classes == ("account", "billing", "delivery", "technical")
    assert (np.bincount(tickets.target.values).tolist(), tickets.inputs.text.n_unique()) == (
        [75] * 4,
        300,
    )
    with pytest.raises(UsageError, match="Did you mean 'tickets'"):
        load("example:ticket")


@pytest.mark.slow
def test_the_example_digits(load):
    digits = load("example:digits")
    assert (digits.inputs.matrix.shape, digits.target.classes) == ((1797, 64), tuple("0123456789"))

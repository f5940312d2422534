import pytest
from hypothesis import given
from hypothesis import strategies as st

import evalkit
from evalkit.core.component import format_value
from evalkit.core.errors import EvalkitError
from evalkit.pipeline.parser import Call, Tune, parse, split_name
from tests.experiments import numbers, run, table, texts


def test_values_are_literals_and_other_identifiers_are_strings():
    assert parse(
        "a + b.C(1, x=TRUE, y=None, z=[rbf, -2.5, not, 'p+q'], w=tune(1, [2]), v={k: 1})"
    ) == [
        Call("a"),
        Call(
            "b.C",
            (1,),
            {
                "x": True,
                "y": None,
                "z": ["rbf", -2.5, "not", "p+q"],
                "w": Tune((1, [2])),
                "v": {"k": 1},
            },
        ),
    ]


@given(
    st.recursive(
        st.none()
        | st.booleans()
        | st.integers()
        | st.floats(allow_nan=False, allow_infinity=False)
        | st.text(),
        st.lists,
    )
)
def test_a_spelled_value_parses_back(value):
    assert parse(f"step(key={format_value(value)})") == [Call("step", (), {"key": value})]


@given(st.text("ab(),=+'\"[]{}:.-*1 \\\0#é", max_size=14))
def test_any_text_parses_or_gives_our_own_error(text):
    try:
        assert parse(text)
    except EvalkitError as error:
        assert str(error)  # noqa: PT017


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("my best, 2=nb(alpha=2)", "my best, 2"),
        ("nb(alpha=2)", "nb(alpha=2)"),
        ("a+b(c=1)", "a+b(c=1)"),
    ],
)
def test_names(text, name):
    assert split_name(text)[0] == name


@pytest.mark.parametrize(
    ("data", "typed", "full"),
    [
        (
            texts(),
            "stem+tfidf+majority",
            "tokenize(pattern=none, lowercase=true)+stem(language='english')"
            "+words(ngrams=1, min_count=1, binary=false)+tfidf(sublinear=false)+majority",
        ),
        (
            texts(),
            "letters+nb(tune(1,2))",
            "letters+nb(alpha=tune(1, 2), prior='learned', one_vs_rest=false)",
        ),
        (table(), "scale+majority", "columns(scale=true)+scale+majority"),
        (numbers(), "scale+majority", "given(form='matrix')+scale+majority"),
    ],
)
def test_the_run_records_the_full_pipeline_which_is_itself_a_pipeline(data, typed, full):
    assert run(data, [typed], folds=2).systems[0].pipeline == full
    assert run(data, [full], folds=2).systems[0].pipeline == full


@pytest.mark.parametrize(
    ("pipeline", "message"),
    [
        ("tfidff+nb", "Did you mean 'tfidf'"),
        ("nb(alfa=1)", "Did you mean 'alpha'"),
        ("nb(alpha=high)", r"alpha must be a number \(above 0\), not 'high'"),
        ("nb(alpha=0)", "above 0"),
        ("nb(alpha=1e999)", "above 0"),
        ("nb(alpha=true)", "must be a number"),
        ("nb(1, alpha=2)", "give each once"),
        ("words(ngrams=1.5)+nb", "whole number"),
        ("words(ngrams=[3,2])+nb", "shortest, longest"),
        ("nb(prior={c000: 1})", "each of the 3 classes"),
        ("logistic(class_weight={c00: 2})", "no class 'c00'"),
        ("nb(alpha=tune(1, -1))", "not -1"),
        ("svm(gamma=1)", "only for kernel=rbf"),
        (r"tokenize(pattern=\w+)+nb", r"needs quotes: r'\\w\+'"),
        ("stopwords(file=lists/stop.txt)+nb", "needs quotes: 'lists/stop.txt'"),
        ("nb(alpha=__import__('os').getpid())", "needs quotes"),
        ("nb(alpha=1", "brackets"),
        ("", "no steps"),
        ("=nb", "no name"),
        ("tfidf*nb", "not a step"),
        ("words+tfidf", "ends with a classifier"),
        ("nb+logistic", "one classifier"),
        ("tfidf+words+nb", "words cannot come after tfidf"),
        ("stem+whitespace+nb", "split into tokens once"),
        ("stem+letters+nb", "no step here reads tokens"),
        ("columns+nb", "no columns besides its text"),
        ("letters+scale+nb", "scale gives negative"),
        (f"nb(alpha=tune({','.join(map(str, range(1, 1002)))}))", "limit of 1,000"),
    ],
    ids=lambda value: value[:30],
)
def test_mistakes_are_caught_before_any_work(pipeline, message):
    with pytest.raises(EvalkitError, match=message):
        evalkit.compare(texts(), [pipeline])


@pytest.mark.parametrize(
    ("pipeline", "message"),
    [
        ("stem+logistic", "stem reads text, and this data is a table"),
        ("nb", r"columns\(scale=false\)"),
        ("select+tree", "by=anova"),
    ],
)
def test_combinations_that_cannot_work_on_a_table_name_the_remedy(pipeline, message):
    with pytest.raises(EvalkitError, match=message):
        evalkit.compare(table(), [pipeline])


@pytest.mark.parametrize(
    "value", [r"\b\w+\b", r"C:\Users\x", r"lists\new\test.txt", r"\\|(a)\1", r"\\host\share"]
)
@pytest.mark.parametrize("quotes", ["'{}'", '"{}"', "r'{}'"])
def test_backslashes_stay_as_typed(value, quotes):
    typed = quotes.format(value)
    assert parse(f"a({typed}, b=[{typed}])") == [Call("a", (value,), {"b": [value]})]
    assert format_value(value) == f"r'{value}'"


def test_a_string_that_is_escaped_already_is_not_escaped_twice():
    [call] = parse(r"a('\\w+', 'it\'s', r'\\w+', u'\t')")
    assert call.positional == (r"\w+", "it's", r"\\w+", "\t")


@given(st.text("\\'\"\n\tbru ", max_size=6))
def test_a_printed_string_with_backslashes_parses_back(value):
    assert parse(f"step({format_value(value)})") == [Call("step", (value,))]


def test_a_word_boundary_needs_no_prefix():
    pipelines = [rf"tokenize(pattern={prefix}'\b\w+\b|!')+nb" for prefix in ("", "r")]
    plain, raw = (run(texts(), [each], folds=2).systems[0].pipeline for each in pipelines)
    assert plain == raw
    assert r"pattern=r'\b\w+\b|!'" in plain

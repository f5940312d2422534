import numpy as np
import pytest
from scipy import stats as scipy

from evalkit.analysis.ranking import rank_systems
from evalkit.core.errors import InputError
from evalkit.report.sections.ranking import ranking_sections
from tests.analysis.runs import findings

SCORES = np.random.default_rng(0).normal([0.9, 0.8, 0.8], 0.02, (12, 3))


def ranked(scores, **options):
    return rank_systems(
        scores, [f"d{at}" for at in range(len(scores))], "abc"[: len(scores[0])], **options
    )


def verdict(result):
    return ranking_sections(result)[0].sentences()


def test_a_winner_comes_from_wilcoxon_with_holm():
    result = ranked(SCORES)
    assert [each.winner for each in result.comparisons] == ["a", "a", None]
    assert result.comparisons[2].p == pytest.approx(scipy.wilcoxon(*SCORES.T[1:]).pvalue)
    assert result.comparisons[0].p_adjusted == pytest.approx(3 * 2 / 2**12)
    assert result.friedman.chi2.p == pytest.approx(scipy.friedmanchisquare(*SCORES.T).pvalue)
    assert verdict(result)[0].startswith("Over 12 data sets, a is better than b and c")


def test_lower_can_be_better():
    result = ranked(1 - SCORES, higher_is_better=False)
    assert verdict(result) == verdict(ranked(SCORES))
    assert (result.systems[0].mean_rank, result.comparisons[0].wins) == (1, 12)


def test_too_few_data_sets_are_named_as_the_reason():
    assert (
        verdict(ranked(SCORES[:5, :2]))[-1]
        == "With fewer than 6 data sets no pair can be significant."
    )
    assert ranked(SCORES[:6, :2]).comparisons[0].winner == "a"
    assert verdict(ranked(SCORES[:6]))[-1].endswith("with 3 systems it takes 7.")


def test_equal_scores_tie():
    result = ranked(np.ones((8, 2)))
    assert (result.comparisons[0].p, result.friedman.iman_davenport.p) == (1, 1)
    assert "a and b share the best mean rank" in verdict(result)[1]


def test_a_data_set_with_a_missing_score_is_left_out_by_name():
    result = ranked(np.vstack([SCORES, [0.5, np.nan, 0.5]]))
    assert result.comparisons == ranked(SCORES).comparisons
    assert "'d12'" in findings(result)[0].message


def test_a_table_that_cannot_be_ranked_is_refused():
    with pytest.raises(InputError, match="use evalkit compare"):
        ranked(SCORES[:1])

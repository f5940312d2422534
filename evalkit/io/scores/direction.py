"""Decides whether higher or lower scores are better, from the options or the measure's name."""

import re
from collections.abc import Sequence

import numpy as np

from evalkit.core.arrays import Floats
from evalkit.core.errors import UsageError, listing
from evalkit.core.options import RankOptions

_LOWER = re.compile(
    r"\b(err(or)?s?|m?(log)?loss(es)?|r?msl?e|rms[dp]e?|nrmse|(me?d|n|r)?ae|mae|[sw]?mape|wape|mase"
    r"|mad|r?rse|sse|rss|[bm]?brier|[em]?ce|mmce|merror|[bcdetw]er|f[pnd]r|perplexity|ppl|nll"
    r"|(cross ?)?entropy|deviance|divergence|distance|l[12]|crps|pinball|hinge|huber|[ab]ic|fid"
    r"|bp[bc]|bits per|misclass\w*|false (positive|negative|discovery|alarm)s?|regret|cost"
    r"|latency|(run)?time|seconds|(?<!reciprocal )rank(?! \d))\b"
)
_HIGHER = re.compile(
    r"\b(b?acc|accuracy|(roc|pr)?auc(pr)?|aur[op]r?c|f ?(1|2|beta|measure|meas|score)|precision"
    r"|recall|sensitivity|specificity|[tp]p[rv]|tnr|npv|r ?2|rsq(uared)?|r squared|mcc|matthews"
    r"|explained variance|kappa|kap|qwk|(sacre)?bleu|rouge\w*|chrf|meteor|bertscore|ndcg|m?ap|mrr"
    r"|reciprocal rank|exact match|em|pass|m?iou|dice|jaccard|pearsonr?|spearmanr?|corr(elation)?"
    r"|psnr|ssim|reward|wins?|success|(log)?lik(elihood)?|predictive value)\b"
)
_NEGATED = re.compile(r"(?<!false )(?<!true )\bneg(ative|ated)?\b(?! predictive)")
_DERIVED = re.compile(
    r"^1 |\b(reduction|drop|gain|gap|improvement|skill|d ?2|delta|diff\w*|minus|inv(erse)?)\b"
)
"""Words that may reverse a measure, as in `error_reduction` and `1-accuracy`."""
_GENERIC = {
    "score",
    "value",
    "result",
    "mean",
    "avg",
    "test",
    "val",
    "cv",
    "best",
    "final",
    "estimate",
}


def is_generic(name: str) -> bool:
    """Whether a name, such as `score` or `mean_test_score`, says nothing about the measure."""
    return set(_split_words(name).split()) <= _GENERIC


def direction_of(name: str) -> bool | None:
    """Return whether a higher value of the named measure is better, or None if that is unknown."""
    # `LogLoss` is two words, but `sMAPE` is one.
    for words in (_split_words(name), _split_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))):
        lower, higher = _LOWER.search(words), _HIGHER.search(words)
        if _DERIVED.search(words) or (lower and higher):
            return None
        if measure := lower or higher:
            if not (negation := _NEGATED.search(words)):
                return bool(higher)
            if negation.start() > measure.start():
                # `f1_negative` is the score of a class, but `loss_neg` may be negated.
                return True if higher else None
            if lower or "lik" in measure.group():
                return bool(lower)
            return None  # `neg_recall` is negated, or the recall of a class.
    return True if words.startswith("neg ") else None


def requested_direction(options: RankOptions) -> bool | None:
    """Return whether the options say that higher is better, or None if they do not say."""
    signs = {"higher_is_better": True, "lower_is_better": False}
    said = {getattr(options, name) == sign for name, sign in signs.items() if name in options.given}
    if len(said) > 1:
        raise UsageError("Give one of --higher-is-better and --lower-is-better.")
    return next(iter(said), None)


def infer_direction(measure: str, scores: Floats | None) -> bool:
    """Return whether a higher value is better, or ask. Any `scores` must have the usual sign."""
    if (higher := direction_of(measure)) is None:
        raise _direction_error(f"evalkit does not know whether a higher {measure} is better")
    # AutoGluon negates errors but keeps their names, and people undo scikit-learn's negation.
    is_error = _LOWER.search(_split_words(measure))
    if is_error and scores is not None and not np.any(scores < 0 if higher else scores > 0):
        sign = "negative" if higher else "positive"
        raise _direction_error(f"No {measure} is {sign}, so its sign may have been changed")
    return higher


def infer_unnamed_direction(files: Sequence[str], systems: Sequence[str]) -> bool:
    """Take higher scores as better, but ask if there are names like `svm_rmse` or `errors.csv`."""
    if systems and all(direction_of(name) is False for name in systems):
        raise _direction_error(
            f"{listing(systems)} may name errors, of which lower is better, or systems with scores"
            " such as accuracy, of which higher is better"
        )
    # Several files are named after their data sets or their systems.
    if len(files) == 1 and direction_of(files[0]) is False:
        raise _direction_error(f"The scores have no name, and {files[0]!r} suggests errors")
    return True


def _direction_error(cause: str) -> UsageError:
    return UsageError(f"{cause}. Add --lower-is-better or --higher-is-better.")


def _split_words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name.casefold()))

"""The pipelines to compare when the user names none: quick, strong and unlike each other."""

from evalkit.core.arrays import is_sparse
from evalkit.core.dataset import Inputs

_MANY_ROWS = 100_000


def lineup(inputs: Inputs, *, probabilities: bool) -> list[str]:
    """With `probabilities`, only classifiers that give them."""
    many = inputs.rows > _MANY_ROWS
    svm = "logistic(C=10)" if probabilities else "svm"
    if inputs.text is not None:
        if inputs.text.head(1000).str.contains(r"[\s\p{Han}]").sum() < min(inputs.rows, 1000) / 2:
            return ["letters+bernoulli_nb", "chars+nb", "chars+tfidf+logistic(C=10)"]
        if many:
            return ["nb", "words(ngrams=2)+nb", "words(ngrams=2, binary=true)+sgd"]
        return ["nb", "tfidf+logistic(C=10)", f"words(ngrams=2)+tfidf+{svm}"]
    if many:
        return ["columns+logistic", "columns+sgd", "columns+tree(min_leaf=20)"]
    if inputs.matrix is not None and is_sparse(inputs.matrix):
        return ["logistic", "forest", "knn(distance=cosine)"]
    return ["columns+logistic", "columns+forest", "columns+knn"]

from evalkit.builtin.classifiers.baselines import Majority, Random
from evalkit.builtin.classifiers.keywords import Keywords, TopWords
from evalkit.builtin.classifiers.logistic import Logistic
from evalkit.builtin.classifiers.naive_bayes import BernoulliNb, GaussianNb, Nb
from evalkit.builtin.classifiers.nonlinear import Forest, Knn, Tree
from evalkit.builtin.classifiers.sgd import Perceptron, Sgd
from evalkit.builtin.classifiers.svm import Svm
from evalkit.plugin import hookimpl

__all__ = [
    "BernoulliNb",
    "Forest",
    "GaussianNb",
    "Keywords",
    "Knn",
    "Logistic",
    "Majority",
    "Nb",
    "Perceptron",
    "Random",
    "Sgd",
    "Svm",
    "TopWords",
    "Tree",
]


@hookimpl
def evalkit_classifiers() -> list[type]:
    bayes = [Nb, BernoulliNb, GaussianNb]
    linear = [Logistic, Perceptron, Sgd, Svm]
    return [*bayes, *linear, Knn, Tree, Forest, Keywords, TopWords, Majority, Random]

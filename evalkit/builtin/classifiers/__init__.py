"""The built-in classifiers."""

from evalkit.builtin.classifiers.baselines import Majority, Random
from evalkit.builtin.classifiers.keywords import Keywords, TopWords
from evalkit.builtin.classifiers.knn import Knn
from evalkit.builtin.classifiers.logistic import Logistic
from evalkit.builtin.classifiers.naive_bayes import BernoulliNb, GaussianNb, Nb
from evalkit.builtin.classifiers.sgd import Perceptron, Sgd
from evalkit.builtin.classifiers.svm import Svm
from evalkit.builtin.classifiers.trees import Forest, Tree
from evalkit.plugin import hookimpl


@hookimpl
def evalkit_classifiers() -> list[type]:
    bayes = [Nb, BernoulliNb, GaussianNb]
    linear = [Logistic, Perceptron, Sgd, Svm]
    return [*bayes, *linear, Knn, Tree, Forest, Keywords, TopWords, Majority, Random]

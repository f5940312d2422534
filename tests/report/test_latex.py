import re
import subprocess

import pytest

import evalkit
from evalkit.report.formats.latex import escape
from tests import experiments
from tests.report.browser import program


def compiled(folder, source):
    (folder / "main.tex").write_text(source, "utf-8")
    command = [program("pdflatex"), "-interaction=nonstopmode", "-no-shell-escape", "main.tex"]
    done = subprocess.run(command, cwd=folder, capture_output=True, errors="replace", check=False)
    assert done.returncode == 0, done.stdout[-2000:]
    assert (folder / "main.pdf").stat().st_size
    return done.stdout


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("50% & $a_b#", r"50\% \& \$a\_b\#"),
        ("--ignore", "-{}-ignore"),
        ("Aikana\u0301 ß", r"Aikan\'{a} {\ss}"),
        ("猫", r"\evalkitchar{732B}{猫}"),
    ],
)
def test_text_is_escaped(words, expected):
    assert escape(words) == expected


def test_every_report_has_booktabs_and_its_methods(report):
    source = report.render("latex")
    assert source.count(r"\toprule") == source.count(r"\begin{tabular}") > 0
    assert escape(report.to_dict()["methods"]) in source


@pytest.mark.slow
def test_every_report_compiles(report, tmp_path):
    compiled(tmp_path, report.render("latex", details=True))


@pytest.mark.slow
def test_many_classes_fit_the_pages_of_a_paper_that_inputs_them(tmp_path):
    systems = ["nb", "stopwords+stem+words(ngrams=2)+nb(alpha=0.1)", "nb(3)"]
    report = evalkit.compare(experiments.texts(1000, 200), systems, folds=2)
    (tmp_path / "results.tex").write_text(report.render("latex", details=True), "utf-8")
    paper = r"""\documentclass{article}\usepackage{booktabs}
\begin{document}\input{results}\typeout{THE PAPER GOES ON}\end{document}"""
    log = compiled(tmp_path, paper)
    assert "THE PAPER GOES ON" in log
    assert "Float too large" not in log
    assert not re.search(r"Overfull \\hbox .*\n \[\]", log)  # As a table that is too wide shows.

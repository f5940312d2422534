from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

import evalkit
from evalkit.core.errors import printable
from tests import experiments
from tests.experiments import headline
from tests.report.browser import tab
from tests.report.hostile import LABELS, NAMES, TEXT


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.words, self.links = [], [], []
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.links += [value for name, value in attrs if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.words.append(data.strip())


@pytest.mark.slow
def test_every_page_is_self_contained_and_shows_names_as_text(report):
    page = Page(report.render("html"))
    assert page.tags.count("script") == 1
    assert not {"b", "img"} & set(page.tags)
    assert page.tags.index("h1") < page.tags.index("svg") < page.tags.index("table")
    assert all(link.startswith(("#", "data:")) for link in page.links)
    assert headline(report) in page.words
    assert all(any(name in each for each in page.words) for name in NAMES)


def test_a_notebook_gets_the_body_of_the_page(reports):
    body = reports["rank"]._repr_html_()
    assert "<html" not in body
    assert "Critical difference" in body
    assert body.strip() in reports["rank"].render("html")


@pytest.mark.slow
def test_in_a_browser(reports, tmp_path):
    (path := tmp_path / "report.html").write_text(reports["compare"].render("html"), "utf-8")
    rows = "[...document.querySelectorAll('.cards tbody tr')].filter(row => row.offsetHeight)"
    with tab(tmp_path / "profile") as page:
        for width in (1100, 360):
            page.open(path, width)
            assert page.value("document.documentElement.scrollWidth") <= width
            words = page.value("document.body.innerText")
            assert all(printable(each) in words for each in (*LABELS, *NAMES, TEXT))
            assert "quotes rows of the data" in words

            everything = page.value(f"{rows}.map(row => row.textContent)")
            page.value("document.querySelector('.cards input').focus()")
            page.call("Input.insertText", text="<SCRIPT>")
            kept = page.value(f"{rows}.map(row => row.textContent)")
            assert kept == [row for row in everything if "<script>" in row]
            assert 0 < len(kept) < len(everything)

            asked = [each["request"]["url"] for each in page.seen("Network.requestWillBeSent")]
            assert [url for url in asked if not url.startswith("data:")] == [path.as_uri()]
            assert not page.seen(
                "Log.entryAdded", "Runtime.exceptionThrown", "Runtime.consoleAPICalled"
            )


@pytest.mark.slow
def test_out_writes_the_page_and_plots_its_figures(tmp_path):
    x, y = experiments.texts(100, 2)
    lines = (f"{label},{words}" for words, label in zip(x, y, strict=True))
    (source := tmp_path / "rows.csv").write_text("\n".join(["label,text", *lines]), "utf-8")
    folders = ["--out", tmp_path / "run", "--plots", tmp_path / "new/plots"]
    done = experiments.cli("compare", source, "nb", "--folds", 2, *folders)
    assert "quotes rows of the data" in done.stderr
    page = (tmp_path / "run/report.html").read_text("utf-8")
    assert f"evalkit compare {source} nb --folds 2" in page
    names = {path.stem for path in (tmp_path / "new/plots").glob("*.svg")}
    assert names >= {"roc", "precision-recall", "calibration", "coverage", "threshold-1-raw"}
    assert len(names) == page.count("<svg")


def test_plots_come_in_three_formats_and_draw_dollars_as_they_are(reports):
    report = reports["curve"]
    drawn = ElementTree.fromstring(report.plots()["learning-curve.svg"])
    assert set(NAMES) <= {each.strip() for each in drawn.itertext()}
    assert report.plots("pdf")["learning-curve.pdf"].startswith(b"%PDF")
    assert report.plots("png")["learning-curve.png"].startswith(b"\x89PNG")


def test_plots_that_cannot_be_written_are_refused_before_any_work(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(evalkit.EvalkitError, match="Cannot write plots"):
        evalkit.compare("no such data", plots=tmp_path / "file/plots")
    with pytest.raises(evalkit.EvalkitError, match="goes with --plots"):
        evalkit.compare("no such data", plot_format="png")


@pytest.mark.slow
@pytest.mark.parametrize("classes", [2, 30])
def test_perfect_and_hopeless_systems_render(classes):
    truth = np.arange(90) % classes
    answers = {"perfect": truth, "wrong": (truth + 1) % classes, "mute": ["?"] * 90}
    report = evalkit.compare_predictions(truth, answers, metric="mcc", details=True)
    for format in ("text", "markdown", "json", "latex", "html"):
        assert "perfect" in report.render(format)
    assert not {"nan", "nan%"} & set(str(report).split())

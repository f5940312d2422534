"""Runs the commands and the Python of the README and the manual, page by page.

In a `console` block, the lines after a command must be in its output, times aside; `...` stands
for any lines. A block after a paragraph that ends in a file's name and a colon is that file.
Long data sets are sampled, and their output is not compared, unless EVALKIT_DOCS_FULL is set.
"""

import gzip
import lzma
import os
import re
import shlex
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from string import Template

import pytest

from tests.experiments import cli

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"(?:`([\w./-]+\.\w+)`:\n\n)?^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FULL = bool(os.environ.get("EVALKIT_DOCS_FULL"))

FOLDERS = ("cities", "hashtag", "reviews", "scores", "tweets", "wals")
DEBIAN = {"dict": Path("/usr/share/dict"), "fashion": Path("/usr/share/datasets/fashion-mnist")}


def some_words(path):
    return b"".join(path.read_bytes().splitlines(keepends=True)[::100])


def first_lines(path):
    with lzma.open(path) as lines:
        return lzma.compress(b"".join(islice(lines, 3000)), preset=0)


def first_images(path, count=300):
    data = gzip.decompress(path.read_bytes())
    start = 4 + 4 * data[3]
    size = (len(data) - start) // int.from_bytes(data[4:8])
    return gzip.compress(data[:4] + count.to_bytes(4) + data[8 : start + count * size])


LONG = {
    "dict/american-english": some_words,
    "dict/french": some_words,
    "fashion/t10k-images-idx3-ubyte.gz": first_images,
    "fashion/t10k-labels-idx1-ubyte.gz": first_images,
    "tweets/train_1600k.csv.xz": first_lines,
}
DATA_FILE = re.compile(rf"\b(?:{'|'.join([*FOLDERS, *DEBIAN])})/[\w.-]+")


def commands(language, body):
    """Each command, with the output that the page shows for it."""
    if language == "sh":
        return [(line, "") for line in body.replace("\\\n", "").splitlines()]
    return re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", body, re.MULTILINE)


def timeless(output):
    """A time's width also moves its table's padding and rules. Last digits vary by processor."""
    output = re.sub(r"(\.\d{6})\d+", r"\1", output)
    lines = (" ".join(line.split()) for line in output.strip().splitlines())
    return re.sub(r"--+", "--", re.sub(r"\d+\.\d\d s\b", "TIME", "\n".join(lines)))


def shows(output, shown):
    lines = timeless(shown).splitlines()
    pattern = "".join(r"(?:.*\n)*?" if line == "..." else re.escape(line) + "\n" for line in lines)
    return bool(re.fullmatch(pattern, timeless(output) + "\n"))


@dataclass
class Reader:
    """Follows a page from the top, in the working folder."""

    monkeypatch: pytest.MonkeyPatch
    variables: dict = field(default_factory=dict)
    names: dict = field(default_factory=lambda: {"__name__": __name__})
    absent: set = field(default_factory=set)
    status: int = 0

    def follow(self, page):
        for file, language, body in BLOCK.findall(page):
            if file:
                Path(file).parent.mkdir(parents=True, exist_ok=True)
                Path(file).write_text(body, "utf-8")
            elif language == "python" and self.fetch(body):
                exec(compile(body, "<page>", "exec"), self.names)
            elif language in ("sh", "console"):
                listed = commands(language, body)
                for (command, shown), (after, _) in zip(
                    listed, [*listed[1:], ("", "")], strict=True
                ):
                    output = self.type(command)
                    assert self.status == 0 or "echo $?" in (command, after), output
                    if shown and output is not None:
                        assert shows(output, shown), f"$ {command}\nnow prints:\n{output}"

    def type(self, command):
        """The command's output, or None if it cannot be compared."""
        if command == "echo $?":
            status, self.status = self.status, 0
            return str(status)
        line = Template(command.replace("\\\n", "")).safe_substitute(self.variables)
        if assignment := re.fullmatch(r"(\w+)=(.*)", line):
            [self.variables[assignment[1]]] = shlex.split(assignment[2])
        elif line == "pip install -e evalkit-starter":
            self.install_starter()
        elif line.startswith("evalkit ") and "--cluster" not in line and self.fetch(line):
            words = shlex.split(line, comments=True)[1:]
            words, file = (words[:-2], words[-1]) if ">" in words else (words, None)
            done = cli(*words)
            self.status = done.exit_code
            if file:
                Path(file).write_text(done.stdout, "utf-8")
            if self.status or FULL or not LONG.keys() & DATA_FILE.findall(line):
                return done.output
        return None

    def fetch(self, text):
        """Whether the data files that are named could all be put in the working folder."""
        named = set(DATA_FILE.findall(text))
        for name in named:
            path = Path(name)
            data = Path(os.environ.get("EVALKIT_DATA", "absent"), path.parent)
            source = ROOT / DEBIAN.get(path.parent.name, data) / path.name
            path.parent.mkdir(exist_ok=True)
            if not source.exists():
                self.absent.add(name)
            elif not path.exists():
                sample = Path.read_bytes if FULL else LONG.get(name, Path.read_bytes)
                path.write_bytes(sample(source))
        return not named & self.absent

    def install_starter(self):
        record = Path("evalkit_starter-0.1.0.dist-info")
        record.mkdir()
        (record / "METADATA").write_text("Name: evalkit-starter\nVersion: 0.1.0\n")
        (record / "entry_points.txt").write_text("[evalkit]\nstarter = evalkit_starter\n")
        self.monkeypatch.syspath_prepend(Path.cwd())


def name_of(page):
    return page.relative_to(ROOT).as_posix()


RUNNABLE = [page for page in PAGES if re.search("```(sh|console|python)", page.read_text("utf-8"))]


@pytest.mark.slow
@pytest.mark.parametrize("page", RUNNABLE, ids=name_of)
def test_a_page_does_what_it_says(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reader = Reader(monkeypatch)
    reader.follow(page.read_text("utf-8"))
    if reader.absent:
        pytest.skip(f"ran all but the commands that need {', '.join(sorted(reader.absent))}")


def test_only_times_and_marked_gaps_may_differ():
    output = "nb  76.4%  0.31 s\nsecond\nthird\n"
    assert shows(output, "nb 76.4% 12.05 s\n...\nthird\n")
    assert not shows(output, "nb  76.5%  0.31 s\n...\n")
    assert not shows(output, "nb  76.4%  0.31 s\nthird\n")


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text("utf-8"))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]

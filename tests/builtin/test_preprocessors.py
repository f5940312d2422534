import unicodedata

import pytest

import evalkit
from evalkit.builtin.preprocessors import Lowercase, Stem, Tokenize
from evalkit.builtin.preprocessors.stopwords_stemming import ENGLISH

BORN = "I was born in 1968! This is 4real."


@pytest.mark.parametrize(
    ("steps", "text", "expected"),
    [
        ("whitespace+normalize", BORN, "born 1968 real"),
        ("whitespace+normalize(keep=digits)", BORN, "born 1968 4real"),
        ("whitespace+normalize(keep=stops)", BORN, "i was born in 1968 this is real"),
        ("whitespace+normalize(keep=symbols)", BORN, "born ! real."),
        ("whitespace+normalize", "sun's हिन्दी! -40", "suns हिन्दी 40"),
        ("whitespace", " It's\u00a0A\tB. ", "It's A B."),
        ("whitespace+lowercase", "It's A", "it's a"),
        ("tokenize", "I saw a_b, 3½!", "i saw a_b 3½"),
        ("tokenize(lowercase=false)", "I Saw", "I Saw"),
        (r"tokenize(r'\w{2,}')", "I saw it", "saw it"),
        ("tokenize", "हिन्दी বাংলা สวัสดี", "हिन्दी বাংলা สวัสดี"),
        ("tokenize", "很快，好吃abcです", "很 快 好 吃 abc で す"),
        ("tokenize", "ok👍🏽😀😀 👨‍👩‍👧 🇫🇷 ❤️❤", "ok 👍🏽 😀 😀 👨‍👩‍👧 🇫🇷 ❤ ❤"),
        ("tokenize", unicodedata.normalize("NFD", "Café 한국"), "café 한국"),
        ("stopwords", "It is not, no, nor never the end", "not no nor never end"),
        ("stopwords", "I didn't", "didn t"),
        ("stopwords(keep_negations=false)", "It is not the end", "end"),
        ("stem", "running cats", "run cat"),
        ("stem(french)", "continuation", "continu"),
        ("strip_accents", "Crème brûlée हिन्दी мой", "creme brulee हिन्दी мой"),
        (
            "tweet+whitespace",
            "@a_1 sooooo good &amp; http://t.co/x a@b.c 1000",
            "USER soo good & URL a@b.c 1000",
        ),
        ("tweet(handle='', link='$1')+whitespace", "@a NOOOooo! www.x.org &lt;3", "NOO! $1 <3"),
    ],
)
def test_tokens(steps, text, expected):
    assert evalkit.tokens(text, steps) == expected.split(" ")


def test_stop_words_come_from_a_file(tmp_path):
    path = tmp_path / "stops.txt"
    path.write_text("\ufeffLe\r\nla, not\n", "utf-8")
    assert evalkit.tokens("le chat la not the", f"stopwords({str(path)!r})") == [
        "chat",
        "not",
        "the",
    ]


def test_the_english_stop_words_are_the_classic_list(data):
    assert set((data / "hashtag/stopwords.txt").read_text().split()) == ENGLISH


def test_a_preprocessor_can_be_called():
    assert (Lowercase()("A b"), Tokenize()("A b"), Stem()("cats")) == ("a b", ["a", "b"], ["cat"])


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ("stem(englsh)", "Did you mean 'english'"),
        ("stopwords('nowhere.txt')", "nowhere.txt"),
        ("tokenize('(')", "tokenize: .*regex"),
        ("tokenize('a*')", "matches empty text"),
        ("stem+tweet", "move it to the front"),
        ("words", "not a preprocessor"),
    ],
)
def test_mistakes_are_named(steps, message):
    with pytest.raises(evalkit.EvalkitError, match=message):
        evalkit.tokens("text", steps)

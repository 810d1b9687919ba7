"""Words, stems and the closed classes of English that the checks rely on."""

import re
import unicodedata

import Stemmer


def word_set(words: str) -> frozenset[str]:
    """A set written as running text."""
    return frozenset(words.split())


AUXILIARIES = word_set(
    "am is are was were has have had do does did can could will would shall should may might must"
)
NEGATIONS = word_set("no not never none neither nor nothing nobody without")
QUESTION_WORDS = word_set("how what when where which who whom whose why")
POINTING_BACK = word_set("it its they their them this these those he she his her")
FUNCTION_WORDS = (
    AUXILIARIES
    | NEGATIONS
    | word_set("""
    a an the this that these those there here it its they them their theirs he him his she her hers we us our
    ours you your yours i me my mine itself themselves yourself be been being having doing and or but so yet
    if then than as because while when where which who whom whose what why how whether of in on at to for
    from by with about into onto through per via within upon out up down over under off between among during
    before after until since also too very just such some any each every all both either other another own
    same only more most s etc e g eg ie
    """)
)

_WORD = re.compile(r"[^\W_]+")
_CONTRACTIONS = {"can't": "can not", "cannot": "can not", "won't": "will not", "shan't": "shall not"}
_SUFFIXES = {"n't": " not", "'re": " are", "'ll": " will", "'ve": " have", "'m": " am", "'d": " would"}
_CONTRACTION = re.compile(r"\b(?:can't|cannot|won't|shan't)\b|(?<=[a-z])(?:n't|'re|'ll|'ve|'m|'d)\b")
_IS = re.compile(r"\b(it|that|there|here|what|he|she)'s\b")
_FRACTION = re.compile(r"(?<=\d)(?=[¼-¾⅐-⅞])")
# Normalising a run of accents takes the square of its length. A cut before ASCII changes no result.
_LONGEST_PART = 600
_PART = re.compile(rf".{{1,{_LONGEST_PART}}}(?![^\x00-\x7f])|.{{1,{_LONGEST_PART}}}", re.DOTALL)
_ISE = re.compile(r"(?<=\w{3})is(?=e[ds]?$|ing$|ation)")
_LONGEST_STEMMED = 32
_MOST_STEMS = 100_000
_ASCII_GAPS = bytes(code if chr(code).isalnum() else 0x20 for code in range(256))
_TAG_BLOCK = 0xE0000
_PLAIN: dict[int, str | None] = {
    **dict.fromkeys(map(ord, "‘’ʼ"), "'"),
    **dict.fromkeys(map(ord, "“”"), '"'),
    **dict.fromkeys(map(ord, "‐‑–−"), "-"),
    **dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u2060\ufeff\ufe0f")),
    **dict.fromkeys(map(ord, "✅✓✔"), " yes "),
    **dict.fromkeys(map(ord, "❌✗✘"), " no "),
    ord("⁄"): "/",
    # Unicode tag characters are an invisible copy of ASCII. Text hidden in them is checked like any other.
    **{_TAG_BLOCK + code: chr(code) for code in range(0x20, 0x7F)},
}


def plain(text: str) -> str:
    """One spelling for quotes, dashes, widths and white space."""
    if not text.isascii():
        text = _FRACTION.sub(" ", text).replace("º", "°")
        parts = _PART.findall(text) if len(text) > _LONGEST_PART else [text]
        text = "".join(unicodedata.normalize("NFKC", part) for part in parts).translate(_PLAIN)
    return " ".join(text.split())


def spelled_out(text: str) -> str:
    """Lower case, with contractions written in full."""
    text = text.lower()
    if "'" in text or "cannot" in text:
        text = _CONTRACTION.sub(lambda match: _CONTRACTIONS.get(match[0]) or _SUFFIXES[match[0]], text)
        text = _IS.sub(r"\1 is", text)
    return text


def words(text: str) -> list[str]:
    """The lower-case words of plain text."""
    return split_words(spelled_out(text))


def split_words(text: str) -> list[str]:
    """The same for text that is already spelled out."""
    return text.encode().translate(_ASCII_GAPS).decode().split() if text.isascii() else _WORD.findall(text)


class _Stems(dict[str, str]):
    """A plain look-up is several times quicker than a call to a cached function."""

    def __missing__(self, word: str) -> str:
        if len(word) >= _LONGEST_STEMMED:
            return word
        if len(self) >= _MOST_STEMS:
            self.clear()
        # A stemmer object is not thread-safe, and making one costs less than a lock would.
        self[word] = stem = str(Stemmer.Stemmer("english", 0).stemWord(_ISE.sub("iz", word)))
        return stem


_stem = _Stems().__getitem__


def stems(tokens: list[str]) -> list[str]:
    """The stem of each word. A very long token stays as it is."""
    return list(map(_stem, tokens))


def content_stems(text: str) -> list[str]:
    """The stems of the words that carry meaning, in order."""
    return stems([word for word in words(text) if word not in FUNCTION_WORDS])

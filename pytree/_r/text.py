"""R's handling of text: abbreviation, sort order, quoting and width on screen."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

# What each pass of `abbreviate` may drop: which characters, and whether only at a word's end.
_VOWELS = frozenset("aeiou")
_PASSES = (
    (_VOWELS.__contains__, True),
    (_VOWELS.__contains__, False),
    (str.islower, True),
    (str.islower, False),
    (lambda character: not character.isspace(), False),
)

# The Unicode collation order of the ASCII characters that come before the digits.
_SYMBOLS = "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"
_SYMBOL_RANKS = {ord(symbol): 2 + rank for rank, symbol in enumerate(_SYMBOLS)}
# Letters that sort with a Latin one, though Unicode does not decompose them.
_VARIANTS = str.maketrans(
    {"ø": "o\u0338", "ł": "l\u0338", "đ": "d\u0338", "ð": "d\u0339", "æ": "a\u0339e", "œ": "o\u0339e"}
)
_ACCENTS = "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0338\u0327\u0328\u0304"
_ACCENT_RANKS = {ord(accent): 2 + rank for rank, accent in enumerate(_ACCENTS)}

_ESCAPES = {
    "\\": "\\\\",
    "\n": "\\n",
    "\t": "\\t",
    "\r": "\\r",
    "\a": "\\a",
    "\b": "\\b",
    "\f": "\\f",
    "\v": "\\v",
}
_NEEDS_ESCAPE = re.compile(r"[\x00-\x1f\x7f\\]")


def abbreviate(labels: Iterable[str], minlength: int = 4) -> list[str]:
    """R's ``abbreviate``: shorten each label to `minlength`, or as little more as keeps them distinct."""
    labels = list(labels)
    clashing = list(dict.fromkeys(label.strip() for label in labels))
    short: dict[str, str] = {}
    while clashing:
        short.update({label: _shorten(label, minlength) for label in clashing})
        uses = Counter(short.values())
        clashing = [label for label, text in short.items() if uses[text] > 1 and len(label) > minlength]
        minlength += 1
    return [short[label.strip()] for label in labels]


def collation_key(label: str) -> tuple[str, str, str]:
    """A sort key for an English locale: symbols, digits, letters; accents and then case break ties."""
    if label.isascii():
        return label.lower().translate(_SYMBOL_RANKS), "", label.swapcase()
    letters, accents = [], []
    for character in unicodedata.normalize("NFKD", label).casefold().translate(_VARIANTS):
        if unicodedata.combining(character):
            accents.append(character)
        else:
            letters.append(character if character.isascii() or character.isalnum() else "/" + character)
            accents.append("\x01")
    marks = "".join(accents).rstrip("\x01").translate(_ACCENT_RANKS)
    return "".join(letters).translate(_SYMBOL_RANKS), marks, label.swapcase()


def escape(text: str, quote: bool = False) -> str:
    """Text as R's ``print`` shows it, with control characters spelt out."""
    text = _NEEDS_ESCAPE.sub(lambda found: _ESCAPES.get(found[0], f"\\{ord(found[0]):03o}"), text)
    return '"' + text.replace('"', '\\"') + '"' if quote else text


def display_width(text: str) -> int:
    """The columns that text takes: two for a wide East Asian character, and none for an accent."""
    if text.isascii():
        return len(text)
    return sum(
        1 + (unicodedata.east_asian_width(character) in "WF")
        for character in text
        if unicodedata.category(character) not in ("Mn", "Me", "Cf")
    )


def pad(texts: Iterable[str], width: int = 0, right: bool = False) -> list[str]:
    """Fill each text with spaces to the widest, or to `width` if that is more; R's ``format`` of strings."""
    texts = list(texts)
    justify = str.rjust if right else str.ljust
    if "".join(texts).isascii():
        width = max(width, max(map(len, texts), default=0))
        return [justify(text, width) for text in texts]
    widths = list(map(display_width, texts))
    width = max(width, *widths)
    return [justify(text, width + len(text) - own) for text, own in zip(texts, widths, strict=True)]


def _shorten(label: str, length: int) -> str:
    kept = list(label)
    excess = sum(not character.isspace() for character in kept) - length
    for droppable, only_at_end in _PASSES:
        for at in range(len(kept) - 1, 0, -1):
            if excess <= 0:
                break
            at_end = at == len(kept) - 1 or kept[at + 1].isspace()
            if droppable(kept[at]) and not kept[at - 1].isspace() and (at_end or not only_at_end):
                del kept[at]
                excess -= 1
    short = "".join(kept)
    return "".join(short.split()) if len(short) > length else short

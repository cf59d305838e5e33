"""The texts that a value may have, so that SQL in strings can be read.

A value has a set of texts, one for each way in which it may have been built. `UNKNOWN` stands for
a part that is not known. Where the origins of such a part matter, it has a numbered *mark*.
"""

import re
from collections.abc import Iterable
from itertools import pairwise, product
from os.path import commonprefix

from catalog import limits
from lineage.formats.sql.gaps import UNKNOWN

Texts = frozenset[str]

ANY_TEXT: Texts = frozenset([UNKNOWN])
NULL = "\0"  # the text of NULL, and of a variable that is not set
NULL_TEXT: Texts = frozenset([NULL])
MARK = re.compile(r"unknown_(\d+)_part", re.IGNORECASE)  # a name to every dialect's lexer
_ANY_PART = re.compile(rf"(?:{MARK.pattern}|{UNKNOWN})+", re.IGNORECASE)
_PIECE = re.compile(r"[^\s,()]+|[,()]")


def mark(number: int) -> str:
    return f"unknown_{number}_part"


def without_marks(text: str) -> str:
    return _ANY_PART.sub(UNKNOWN, text)


def is_wholly_unknown(text: str) -> bool:
    return not _ANY_PART.sub("", text).strip(" \t\n;()")


def either(alternatives: Iterable[Texts]) -> Texts:
    """Return the texts of a value that may be any one of several. No texts stand for any."""
    texts = frozenset().union(*(each or ANY_TEXT for each in alternatives))
    return _limited(texts - NULL_TEXT) or NULL_TEXT


def concatenated(pieces: Iterable[Texts]) -> Texts:
    texts = frozenset([""])
    for piece in pieces:
        pairs = product(texts, piece or ANY_TEXT)
        texts = _limited(frozenset(left + right.strip(NULL) for left, right in pairs))
    return texts


def _limited(texts: Texts) -> Texts:
    """Keep the number and length of texts within the limits, and lose none of their words."""
    if len(texts) > limits.SQL_STRING_VARIANTS:
        texts = longest(texts)
    is_too_long = any(len(text) > limits.SQL_STRING_CHARACTERS for text in texts)
    if len(texts) > limits.SQL_STRING_VARIANTS or is_too_long:
        return frozenset([_blended(sorted(texts))])
    return texts


def longest(texts: Texts) -> Texts:
    """Leave out each text that another one continues, as when a clause is added under an IF."""
    ordered = sorted(texts)
    kept = {ordered[-1]}
    for text, following in pairwise(ordered):
        cuts_a_word = (text[-1:] + following[len(text) : len(text) + 1]).replace("_", "a").isalnum()
        if cuts_a_word or not following.startswith(text):
            kept.add(text)
    return frozenset(kept)


def _blended(texts: list[str]) -> str:
    """Make one text of several: how they all start, an unknown part, and their other words."""
    start = commonprefix(texts)[: limits.SQL_STRING_CHARACTERS // 2]  # noqa: RUF071
    start = start.rpartition(" ")[0]
    words = (word for text in texts for word in _PIECE.findall(text[len(start) :]))
    return f"{start} {UNKNOWN} , {UNKNOWN} {' '.join(dict.fromkeys(words))}"

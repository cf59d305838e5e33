"""The words in names, and names in sentences."""

import re
import unicodedata

_BOUNDARY = re.compile(
    r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=\d)(?=[^\W\d])|(?<=[^\W\d])(?=\d)"
)
_JOINT = re.compile(r"_[vV]\d+$|_|(?<=[a-z])(?=[A-Z][a-z])")
_NUMBER = re.compile(r"\d+")
_WORD = re.compile(r"[^\W_]+")


def without_accents(text: str) -> str:
    if text.isascii():
        return text
    return "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))


def words_in(name: str) -> list[str]:
    """`CustomerID_2` has the words customer, id and 2."""
    return _WORD.findall(_BOUNDARY.sub(" ", without_accents(name)).casefold())


def natural_order(name: str) -> str:
    """Sorts t2 before t10."""
    return _NUMBER.sub(lambda digits: digits[0].zfill(12), name.casefold())


def as_noun(type_name: str) -> str:
    """In a sentence, `SQL Script` reads SQL script, and `LoadProcess_v1` reads load process."""
    words = type_name.split()
    if len(words) == 1:
        words = _JOINT.sub(" ", type_name).split() or words
    shouted = type_name.isupper() and len(type_name) > 3
    return " ".join(word if word.isupper() and not shouted else word.lower() for word in words)


def pluralise(count: int, noun: str) -> str:
    """As in "1 query" and "1,200 queries"."""
    if count == 1:
        return f"1 {noun}"
    if re.search(r"[^aeiou]y$", noun):
        return f"{count:,} {noun[:-1]}ies"
    return f"{count:,} {noun}{'es' if noun.endswith(('s', 'x', 'ch', 'sh')) else 's'}"


def join_phrases(phrases: list[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(phrases[:-1]), *phrases[-1:]]))

"""Guesses whether a column holds personal data, from whole words in its name and description."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from catalog.properties import PropertySet
from catalog.words import words_in

_PEOPLE = "customer client user person employee contact member patient student holder cardholder"
_NAME_PARTS = "first last middle given family maiden full birth"

# For each built-in tag, the phrases that suggest it. A phrase also counts written as one word.
_PHRASES = {
    "Email": "email, e mail, mail address, email address",
    "Phone": "phone, telephone, tel, mobile, cell phone, fax, msisdn, phone number",
    "Name": ", ".join(
        [
            "surname, forename, fname, lname",
            *(f"{word} name" for word in f"{_NAME_PARTS} {_PEOPLE}".split()),
            *(f"name {word}" for word in _NAME_PARTS.split()),
        ]
    ),
    "Birth date": "birth date, date of birth, date birth, birthday, dob, birth dt, born on",
    "Government ID": "ssn, social security, passport, national id, tax id, drivers license, "
    "driver license, driving licence, national insurance",
    "Payment details": "iban, card number, credit card, bank account, card no, cvv",
    "IP address": "ip address, ip addr, client ip, remote addr, ip",
    "Address": "street, postcode, postal code, post code, zip code, address line, home address, "
    "billing address, shipping address, address",
}
PHRASES = [
    (tag, phrase.split()) for tag, listed in _PHRASES.items() for phrase in listed.split(", ")
]

# These words show that a column only describes such data: email_verified, has_phone, address_id.
_DESCRIBING_BEFORE = frozenset(
    ["is", "has", "num", "count", "hashed", "masked", "mac", "web", "server"]
)
_DESCRIBING_AFTER_WORDS = """verified confirmed valid flag ind count cnt type kind status id key
    format template subject body sent opt optin consent enabled hash hashed masked length domain at
    date time app os provider campaign rate preference"""
_DESCRIBING_AFTER = frozenset(_DESCRIBING_AFTER_WORDS.split())
_DESCRIBING_OPENINGS = ("whether", "true", "number", "when")

# In a description, any other single word is too common to go by.
_CLEAR_WORDS = ("email", "ssn", "iban", "surname", "passport")
_OPENING_CHARACTERS = 300
_OPENING_WORDS = 12

_FLAG_TYPE = re.compile(r"bool|^bit\b|^(var)?char2?\(1\)|^number\(1\)|^tinyint", re.IGNORECASE)
_DATE_TYPE = re.compile(r"^(date|time)", re.IGNORECASE)


@dataclass(frozen=True)
class Guess:
    tag: str
    reason: str


class _Match(NamedTuple):
    """One of `PHRASES`, found at `words[start:stop]`."""

    tag: str
    phrase: list[str]
    start: int
    stop: int


def guess(name: str, table_name: str, properties: PropertySet) -> Guess | None:
    """The built-in tag that a column probably deserves, if its data type could hold such data."""
    words = words_in(name)
    found = _guess_from_name(words, table_name) or _guess_from_description(words, properties)
    if not found or _FLAG_TYPE.search(properties.data_type):
        return None
    if _DATE_TYPE.search(properties.data_type) and found.tag != "Birth date":
        return None
    return found


def _guess_from_name(words: list[str], table_name: str) -> Guess | None:
    for match in _matches_in(words):
        describing_before = _DESCRIBING_BEFORE.intersection(words[: match.start])
        describing_after = _DESCRIBING_AFTER.intersection(words[match.stop :])
        if not (describing_before or describing_after):
            return Guess(match.tag, f"Its name has “{' '.join(match.phrase)}”.")
    if words == ["name"]:
        table_words = words_in(table_name)
        subject = table_words[-1].removesuffix("s") if table_words else ""
        if subject in _PEOPLE.split():
            return Guess("Name", f"It is the name of a {subject}.")
    return None


def _guess_from_description(name_words: list[str], properties: PropertySet) -> Guess | None:
    opening = words_in(properties.description[:_OPENING_CHARACTERS])[:_OPENING_WORDS]
    if not opening or opening[0] in _DESCRIBING_OPENINGS:
        return None
    if (_DESCRIBING_BEFORE | _DESCRIBING_AFTER).intersection(name_words):
        return None
    for match in _matches_in(opening):
        if len(match.phrase) > 1 or match.phrase[0] in _CLEAR_WORDS:
            return Guess(match.tag, f"Its description has “{' '.join(match.phrase)}”.")
    return None


def _matches_in(words: list[str]) -> Iterator[_Match]:
    for tag, phrase in PHRASES:
        for spelling in (phrase, ["".join(phrase)]):
            if spelling[0] not in words:
                continue
            for start in range(len(words)):
                stop = start + len(spelling)
                if words[start:stop] == spelling:
                    yield _Match(tag, phrase, start, stop)

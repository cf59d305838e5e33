"""Telling likely personal data from a column's name, type and description, by whole words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from catalog.properties import PropertySet
from catalog.words import words_in

_PEOPLE = "customer client user person employee contact member patient student holder cardholder"
_NAME_PARTS = "first last middle given family maiden full birth"

# For each built-in tag, the phrases that tell it. A phrase also counts written as one word.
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

# These make it a fact about the data, not the data: email_verified, has_phone, address_id.
_ABOUT_BEFORE = frozenset(["is", "has", "num", "count", "hashed", "masked", "mac", "web", "server"])
_ABOUT_AFTER_WORDS = """verified confirmed valid flag ind count cnt type kind status id key format
    template subject body sent opt optin consent enabled hash hashed masked length domain at date
    time app os provider campaign rate preference"""
_ABOUT_AFTER = frozenset(_ABOUT_AFTER_WORDS.split())
_NO_DATA = re.compile(r"bool|^bit\b|^(var)?char2?\(1\)|^number\(1\)|^tinyint", re.IGNORECASE)
_MOMENT = re.compile(r"^(date|time)", re.IGNORECASE)
_OPENING_WORDS = 12


@dataclass(frozen=True)
class Guess:
    tag: str
    reason: str


def _phrases_in(words: list[str]) -> Iterator[tuple[str, list[str], int, int]]:
    for tag, phrase in PHRASES:
        for spelling in (phrase, ["".join(phrase)]):
            if spelling[0] in words:
                for start in range(len(words)):
                    if words[start : start + len(spelling)] == spelling:
                        yield tag, phrase, start, start + len(spelling)


def guess(name: str, table_name: str, facts: PropertySet) -> Guess | None:
    found = _from_name(words_in(name), table_name) or _from_description(words_in(name), facts)
    if not found or _NO_DATA.search(facts.data_type):
        return None
    return None if _MOMENT.search(facts.data_type) and found.tag != "Birth date" else found


def _from_name(words: list[str], table_name: str) -> Guess | None:
    for tag, phrase, start, stop in _phrases_in(words):
        is_about = _ABOUT_BEFORE.intersection(words[:start]) or _ABOUT_AFTER.intersection(
            words[stop:]
        )
        if not is_about:
            return Guess(tag, f"Its name has “{' '.join(phrase)}”.")
    last_of_table = "".join(words_in(table_name)[-1:]).removesuffix("s")
    if words == ["name"] and last_of_table in _PEOPLE.split():
        return Guess("Name", f"It is the name of a {last_of_table}.")
    return None


def _from_description(name: list[str], facts: PropertySet) -> Guess | None:
    if not facts.description or (_ABOUT_BEFORE | _ABOUT_AFTER).intersection(name):
        return None
    opening = words_in(facts.description[:300])[:_OPENING_WORDS]
    if opening[:1] in (["whether"], ["true"], ["number"], ["when"]):
        return None
    for tag, phrase, _, _ in _phrases_in(opening):
        if len(phrase) > 1 or phrase[0] in ("email", "ssn", "iban", "surname", "passport"):
            return Guess(tag, f"Its description has “{' '.join(phrase)}”.")
    return None

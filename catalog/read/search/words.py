"""The form in which the search index holds a name or a set of properties."""

import re

from catalog import limits
from catalog.properties import PropertySet
from catalog.vocabulary import SIGNATURE
from catalog.words import words_in

_IDENTIFIER = re.compile(r"\w+")


def identifiers_in(properties: PropertySet) -> list[list[str]]:
    """The words of each distinct identifier in the properties' values.

    A routine, which is known by its signature, adds its whole text. A script's text is left out.
    """
    values = properties.without_source_code().values.values()
    text = " ".join(value[: limits.SEARCHED_CHARACTERS] for given in values for value in given)
    if SIGNATURE in properties.values:
        text += f" {properties.source_code}"
    return [words_in(identifier) for identifier in dict.fromkeys(_IDENTIFIER.findall(text))]


def indexed_text(identifiers: list[list[str]]) -> str:
    """Every word, with a space on each side."""
    words = [word for identifier in identifiers for word in identifier]
    # The joined-up form lets "customerid" find customer_id.
    joined = ["".join(identifier) for identifier in identifiers if len(identifier) > 1]
    return f" {' '.join(words + joined)} "

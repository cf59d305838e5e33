"""Edits the descriptions, owners and other properties that people write."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence

from catalog import limits
from catalog.batch.builder import BatchBuilder
from catalog.batch.properties import Properties, decode
from catalog.database.lock import write_lock
from catalog.entity import EntityInfo
from catalog.errors import (
    ConflictError,
    ForbiddenError,
    HeadwaterError,
    check_definition_name,
    quoted,
)
from catalog.models import Claim, Source
from catalog.models.history import OPEN
from catalog.read.reader import CatalogReader
from catalog.read.redaction import is_code
from catalog.types.tree import TypeTree
from catalog.types.values import as_stored, fault_in
from catalog.vocabulary import INTERNAL, NO_OWNER, OWNER, Retraction, Strength
from catalog.words import join_phrases
from catalog.write.editor import Editor
from catalog.write.edits import commit_edit

ANY_VERSION = "*"


class EditConflictError(ConflictError):
    """Someone else has changed a property since the user read it. `theirs` are its values now."""

    def __init__(self, name: str, author: str, theirs: list[str]) -> None:
        super().__init__(f"{author} has changed the {name} since you read it. Nothing was saved.")
        self.name = name
        self.theirs = theirs


def edit_properties(
    reader: CatalogReader,
    entity: int,
    changes: Mapping[str, Sequence[str]],
    version: str,
    editor: Editor,
    *,
    without_owner: bool = False,
) -> int | None:
    """Set some of an entity's hand-written properties, and return the revision if there is one.

    No values take back what people wrote, and what was imported shows again. `version` is
    `version_of` the properties as the user read them, or ANY_VERSION. `without_owner` removes its
    owners, also those that imports name.
    """
    reader.require_curatable([entity])
    if without_owner:
        if normalise_values(changes.get(OWNER, [])):
            raise HeadwaterError("Either name owners or remove them, not both.")
        changes = {**changes, OWNER: []}
    definitions = TypeTree().attributes_of(int(reader.state.type[entity]))
    changes = as_stored(definitions, changes)
    with write_lock(wait=editor.wait):
        # The claim is replaced whole, so start from all of it, not from what the user may read.
        claim = peoples_claim(entity)
        stored = properties_in(claim)
        _require_readable(reader, entity, [name for name in changes if name in stored])
        wanted = dict(stored)
        for name, given in changes.items():
            wanted[name] = checked_property(name, given)
            if name == OWNER:
                wanted[NO_OWNER] = ["yes"] if without_owner else []
                wanted[name] = [""] if without_owner else wanted[name]
            current = stored.get(name, [])
            if wanted[name] != current and not _is_unchanged_since(version, name, current):
                raise EditConflictError(name, claim.since.author if claim else "Someone", current)
        changed = [name for name in wanted if wanted[name] != stored.get(name, [])]
        changed = [name for name in changed if name != NO_OWNER]
        if not changed:
            return None

        if _is_hand_made(claim):  # then no import supplies a required attribute that is emptied
            emptied = {name for name in changed if not wanted[name]}
            if fault := fault_in([each for each in definitions if each.name in emptied], {}):
                raise HeadwaterError(fault)
        info = reader.describe_one(entity)
        summary = f"Edited the {join_phrases(changed)} of {info.label}"
        return commit_written(info, claim, wanted, editor, summary)


def peoples_claim(entity: int) -> Claim | None:
    """What people say of the entity now. Read it under the write lock."""
    return Claim.objects.filter(OPEN, entity=entity, source__name=Source.PEOPLE).first()


def properties_in(claim: Claim | None) -> Properties:
    """All of a claim's properties, internal ones too."""
    return decode(claim.properties.value) if claim and claim.properties else {}


def commit_written(
    entity: EntityInfo, claim: Claim | None, properties: Properties, editor: Editor, summary: str
) -> int | None:
    """Replace the people's claim on an entity with one that has these properties."""
    builder = BatchBuilder()
    builder.entity(
        builder.refer(entity.chain[:-1]),
        entity.name,
        entity.type,
        properties,
        strength=Strength.DECLARES if _is_hand_made(claim) else Strength.REFERS,
        retracts=Retraction.CLAIM,
    )
    return commit_edit(builder, editor, summary)


def _is_hand_made(claim: Claim | None) -> bool:
    return claim is not None and claim.strength == Strength.DECLARES


def _require_readable(reader: CatalogReader, entity: int, names: Iterable[str]) -> None:
    """Refuse to replace code that is hidden from the user, which a conflict would also show."""
    for name in names:
        if is_code(name) and not reader.can_read_code(entity):
            raise ForbiddenError(f"The {name} is hidden from you, so you cannot change it.")


def checked_property(name: str, given: Sequence[str]) -> list[str]:
    """The values as they will be stored. Raises if they or the name break a limit."""
    check_definition_name("a property", name, limits.TYPE_LENGTH)
    if name.startswith(INTERNAL):
        raise HeadwaterError(f"Properties whose names start with {quoted(INTERNAL)} are reserved.")
    values = normalise_values(given)
    if any("\0" in value for value in values) or sum(map(len, values)) > limits.EDITED_CHARACTERS:
        raise HeadwaterError(
            f"The property {quoted(name)} may have at most "
            f"{limits.EDITED_CHARACTERS:,} characters, and no NUL."
        )
    return values


def normalise_values(values: Sequence[str]) -> list[str]:
    """Trim and sort values, drop blanks and repeats, and turn browsers' CRLF into LF."""
    return sorted({value.replace("\r\n", "\n").strip() for value in values} - {""})


def version_of(written: Properties) -> str:
    """A digest of each property, by which a later edit can tell which ones have changed since."""
    return ".".join(_version_part(name, values) for name, values in sorted(written.items()))


def _is_unchanged_since(version: str, name: str, values: list[str]) -> bool:
    """Whether the property had these values, or likewise none, when the version was taken."""
    if version == ANY_VERSION:
        return True
    parts = version.split(".")
    if values:
        return _version_part(name, values) in parts
    return not any(part.startswith(_digest(name)) for part in parts)


def _version_part(name: str, values: list[str]) -> str:
    return f"{_digest(name)}-{_digest(values)}"


def _digest(value: str | list[str]) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:10]

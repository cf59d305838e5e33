"""Descriptions, owners and other properties that people write."""

import hashlib
import json
from collections.abc import Mapping, Sequence

from catalog import limits
from catalog.batch.builder import BatchBuilder
from catalog.batch.properties import Properties, decode
from catalog.database.lock import write_lock
from catalog.errors import ConflictError, HeadwaterError, check_definition_name, quoted
from catalog.models import Claim, Source
from catalog.models.history import OPEN
from catalog.read.reader import CatalogReader
from catalog.types.tree import TypeTree
from catalog.types.values import as_stored, fault_in
from catalog.vocabulary import Retraction, Strength
from catalog.words import join_phrases
from catalog.write.editor import Editor
from catalog.write.edits import commit_edit

ANY_VERSION = "*"


class EditConflictError(ConflictError):
    def __init__(self, name: str, author: str, theirs: list[str]) -> None:
        super().__init__(f"{author} has changed the {name} since you read it. Nothing was saved.")
        self.name, self.theirs = name, theirs


def version_of(written: Properties) -> str:
    """Tells, for each property, whether it has changed since an editor read it."""
    return ".".join(_digest(name, values) for name, values in sorted(written.items()))


def _digest(name: str, values: list[str]) -> str:
    return "-".join(hashlib.sha256(json.dumps(x).encode()).hexdigest()[:10] for x in (name, values))


def normalise_values(values: Sequence[str]) -> list[str]:
    """As they would be stored. Browsers send line ends as CRLF."""
    return sorted({value.replace("\r\n", "\n").strip() for value in values} - {""})


def edit_properties(
    reader: CatalogReader,
    entity: int,
    changes: Mapping[str, Sequence[str]],
    version: str,
    editor: Editor,
) -> int | None:
    """No values take back what people wrote, and what was imported shows again."""
    reader.require_curatable([entity])
    definitions = TypeTree().attributes_of(int(reader.state.type[entity]))
    changes = as_stored(definitions, changes)
    with write_lock(wait=editor.wait):
        claim = Claim.objects.filter(OPEN, entity=entity, source__name=Source.PEOPLE).first()
        stored = decode(claim.properties.value) if claim and claim.properties else {}
        wanted, read = dict(stored), version.split(".")
        for name, given in changes.items():
            values, current = checked_property(name, given), stored.get(name, [])
            if values != current and version != ANY_VERSION and not _was(read, name, current):
                raise EditConflictError(name, claim.since.author if claim else "Someone", current)
            wanted[name] = values
        if not (changed := [name for name in wanted if wanted[name] != stored.get(name, [])]):
            return None
        info, builder = reader.describe_one(entity), BatchBuilder()
        is_own = claim is not None and claim.strength == Strength.DECLARES
        emptied = [d for d in definitions if is_own and d.name in changed and not wanted[d.name]]
        if fault := fault_in(emptied, {}):
            raise HeadwaterError(fault)
        builder.entity(
            builder.refer(info.chain[:-1]),
            info.name,
            info.type,
            wanted,
            strength=Strength.DECLARES if is_own else Strength.REFERS,
            retracts=Retraction.CLAIM,
        )
        return commit_edit(builder, editor, f"Edited the {join_phrases(changed)} of {info.label}")


def _was(read: list[str], name: str, values: list[str]) -> bool:
    digest = _digest(name, values)
    return digest in read if values else not any(d.startswith(digest.split("-")[0]) for d in read)


def checked_property(name: str, given: Sequence[str]) -> list[str]:
    check_definition_name("a property", name, limits.TYPE_LENGTH)
    values = normalise_values(given)
    if any("\0" in value for value in values) or sum(map(len, values)) > limits.EDITED_CHARACTERS:
        raise HeadwaterError(
            f"The property {quoted(name)} may have at most "
            f"{limits.EDITED_CHARACTERS:,} characters, and no NUL."
        )
    return values

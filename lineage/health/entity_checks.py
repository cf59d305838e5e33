"""The checks of single entities, and of people's work on those that have vanished."""

from collections import defaultdict

import numpy as np

from catalog.arrays import Ints, Mask, ints, mask_of
from catalog.database.bulk import read_columns
from catalog.entity import EntityInfo
from catalog.models import Assignment, Block, Claim, Source, Tag
from catalog.models.history import valid_at
from catalog.properties import PropertySet
from catalog.read.conformity import misfits
from catalog.read.reader import CatalogReader
from catalog.read.redaction import is_code
from catalog.vocabulary import Role
from lineage.health.findings import Findings, findings_about


def vanished_tags(reader: CatalogReader) -> Findings:
    return _naming_vanished(reader, Assignment, "It is gone, but still has the tag {}.")


def vanished_blocks(reader: CatalogReader) -> Findings:
    return _naming_vanished(reader, Block, "It is gone, but a block of {} still names it.")


def _naming_vanished(
    reader: CatalogReader, model: type[Assignment | Block], template: str
) -> Findings:
    """Find the assignments or blocks that name an entity which is gone."""
    valid = model.objects.filter(valid_at(reader.revision))
    tags, *entity_columns = read_columns(valid, "tag", *model.ENTITY_FIELDS)
    entities = np.concatenate(entity_columns)
    is_gone = (entities != 0) & ~reader.state.alive[entities]
    tags = np.tile(tags, len(entity_columns))[is_gone]
    tag_names = {0: "every tag"} | dict(Tag.objects.values_list("id", "name"))

    def message(position: int, entity: EntityInfo) -> str:
        return template.format(tag_names[tags[position]])

    return findings_about(reader, entities[is_gone], message, or_vanished=True)


def vanished_edits(reader: CatalogReader) -> Findings:
    by_hand = Claim.objects.filter(valid_at(reader.revision), source__name=Source.PEOPLE)
    entities, text_ids = read_columns(by_hand, "entity", "properties")
    is_gone = ~reader.state.alive[entities]
    texts = reader.snapshot.texts(text_ids[is_gone])
    # An acceptance has a check of its own.
    only_accepting = [key for key, text in texts.items() if not PropertySet.from_text(text).values]
    gone = entities[is_gone & ~np.isin(text_ids, only_accepting)]
    message = "It is gone, but people had described it."
    return findings_about(reader, gone, lambda *_: message, or_vanished=True)


def invalid_attributes(reader: CatalogReader) -> Findings:
    """Find the entities with an attribute that does not fit its definition."""
    groups = list(misfits(reader.snapshot, reader.snapshot.type_names))
    entities = np.concatenate([ints(), *(members for members, _ in groups)])
    group_of_entity = np.arange(len(groups)).repeat([len(members) for members, _ in groups])

    def message(position: int, entity: EntityInfo) -> str:
        _, faults = groups[group_of_entity[position]]
        sentences = []
        for attribute, fault in faults.items():
            # A fault quotes the value.
            if is_code(attribute) and not reader.can_read_code(entity.id):
                sentences.append(f"Its {attribute} does not fit. The value is hidden from you.")
            else:
                sentences.append(fault)
        return " ".join(sentences)

    return findings_about(reader, entities, message)


def look_alikes(reader: CatalogReader) -> Findings:
    """Find the datasets that only runs know, and that look like a dataset in another place."""
    programs = list(Source.objects.filter(kind=Source.Kind.PROGRAM).values_list("id", flat=True))
    if not programs:
        return Findings([])
    # A pair with a hidden dataset must be found too, to be counted as hidden.
    whole_catalog = CatalogReader.unrestricted(reader.snapshot)
    is_from_runs = _claimed_only_by(whole_catalog, programs)

    datasets = []
    others = []
    for namesakes in _datasets_with_one_name(whole_catalog):
        for dataset in namesakes:
            if not is_from_runs[dataset]:
                continue
            for other in namesakes:
                is_listed_reversed = is_from_runs[other] and other >= dataset
                if not is_listed_reversed and _look_alike(whole_catalog, dataset, other):
                    datasets.append(dataset)
                    others.append(other)

    def message(position: int, other: EntityInfo) -> str:
        return f"It looks like {other.path}."

    return findings_about(reader, ints(datasets), message, others=ints(others))


def _claimed_only_by(reader: CatalogReader, sources: list[int]) -> Mask:
    """For each entity, whether these sources claim it and no other source gives it a type."""
    claims = reader.state.rows.claims
    size = len(reader.state.alive)
    is_theirs = np.isin(claims.source, sources)
    known_to_others = mask_of(claims.entity[~is_theirs & (claims.type != 0)], size)
    return mask_of(claims.entity[is_theirs], size) & ~known_to_others


def _datasets_with_one_name(reader: CatalogReader) -> list[list[int]]:
    """The groups of two or more datasets whose names differ at most in letter case."""
    datasets = np.flatnonzero(reader.visible & (reader.state.role == Role.DATASET))
    by_name = defaultdict(list)
    for dataset, name in zip(datasets.tolist(), reader.names(datasets), strict=True):
        by_name[name.casefold()].append(dataset)
    return [group for group in by_name.values() if len(group) > 1]


def _look_alike(reader: CatalogReader, one: int, other: int) -> bool:
    """Whether namesakes in two providers share most columns, or failing columns a schema's name.

    In one provider, one's name must be the other's without its database or schema.
    """
    if reader.state.provider[one] == reader.state.provider[other]:
        return _differ_in_qualifiers(reader, one, other)
    if _is_file(reader, one) and len(set(map(_address, reader.describe([one, other])))) == 1:
        return True
    columns = _folded_names(reader, reader.children(one))
    other_columns = _folded_names(reader, reader.children(other))
    if columns and other_columns:
        return len(columns & other_columns) * 2 > min(len(columns), len(other_columns))
    return len(_folded_names(reader, reader.state.tree.parent[[one, other]])) == 1


def _is_file(reader: CatalogReader, dataset: int) -> bool:
    return reader.snapshot.type_names[reader.state.type[dataset]] == "File"


def _address(file: EntityInfo) -> str:
    """The same whether a folder is given as part of the namespace or of the name."""
    return "/".join(file.parts)


def _differ_in_qualifiers(reader: CatalogReader, one: int, other: int) -> bool:
    tree = reader.state.tree
    if _is_file(reader, one):
        return False
    provider_is_reached = False
    while not provider_is_reached and one != other:
        if len(_folded_names(reader, ints([one, other]))) > 1:
            return False
        one, other = tree.parent[[one, other]].tolist()
        provider_is_reached = not tree.parent[[one, other]].all()
    return one != other


def _folded_names(reader: CatalogReader, entities: Ints) -> set[str]:
    return {name.casefold() for name in reader.names(entities)}

"""Basic, quick and saved search."""

import uuid

import numpy as np
from pydantic import Field

from catalog import limits
from catalog.arrays import Ints, ints
from catalog.errors import HeadwaterError, check_definition_name, quoted
from catalog.read.search.query import SearchQuery
from catalog.read.types import known_types
from catalog.vocabulary import Role
from frontend.search.models import SavedSearch
from headwater.integrations.atlas.calls import AtlasError, Call, unsupported
from headwater.integrations.atlas.classifications import classifications_of, reading_processes
from headwater.integrations.atlas.criteria import Criterion
from headwater.integrations.atlas.entities import attributes_of, headers_of
from lineage.flows.terms import meanings_of
from lineage.formats.atlas.documents import AtlasDocument, Json
from lineage.formats.documents import checked
from lineage.programs.shown import shown
from lineage.search import search
from lineage.tags.entity_tags import EntityTags, entity_tags_of


class Parameters(AtlasDocument):
    query: str = ""
    type_name: str = ""
    classification: str = ""
    term_name: str = ""
    include_sub_types: bool = True
    include_sub_classifications: bool = True
    limit: int = Field(100, ge=0)
    offset: int = Field(0, ge=0)
    sort_by: str = ""
    sort_order: str = "ASCENDING"
    attributes: list[str] = Field(default_factory=list)
    entity_filters: Criterion | None = None
    tag_filters: Criterion | None = None


def _of_type(call: Call, given: Parameters, found: Ints) -> Ints:
    names, wanted = (
        call.reader.snapshot.type_names,
        {name.strip() for name in given.type_name.split(",")},
    )
    known = {each.name for each in known_types(call.reader, call.attributes.tree)}
    if unknown := wanted - known - {"_ALL_ENTITY_TYPES"}:
        raise AtlasError("400-00-01A", f"There is no entity type {quoted(min(unknown))}.")
    above = call.types.ancestors if given.include_sub_types else lambda name: [name]
    types = [id_ for id_, name in names.items() if wanted & {*above(name), "_ALL_ENTITY_TYPES"}]
    return found[np.isin(call.reader.state.type[found], types)]


def _classified(tagging: EntityTags, given: Parameters, found: Ints) -> Ints:
    name, tags = given.classification, tagging.spreads.in_use
    if name not in ("_CLASSIFIED", "_NOT_CLASSIFIED", "*"):
        if not (tag := tagging.tags.find(name)):
            raise AtlasError("400-00-01A", f"There is no classification {quoted(name)}.")
        tags = [
            t
            for t in tagging.kinds_in_use(tag.pk)
            if given.include_sub_classifications or t == tag.pk
        ]
    spreads = tagging.spreads
    flowing = np.concatenate(
        [
            ints(),
            *(part for t in tags for part in (spreads.origins(t), spreads.of_tag[t].inherited)),
        ]
    )
    holders = np.concatenate(
        [flowing, reading_processes(tagging, flowing)[1], *map(spreads.own, tags)]
    )
    return found[np.isin(found, holders, invert=name == "_NOT_CLASSIFIED")]


def _matching(call: Call, given: Parameters) -> list[int]:
    if not (given.query or given.type_name or given.classification or given.term_name):
        raise HeadwaterError("A search needs a type, a classification, a term or a query.")
    reader, tagging = call.reader, entity_tags_of(call.reader)
    found = np.flatnonzero(reader.visible)
    if text := given.query.replace("*", " ").strip(' "'):
        results = search(tagging, text)
        found = ints() if results.forgave_typos else results.ranked_ids(slice(0, results.total))
    found = _of_type(call, given, found) if given.type_name else found
    found = _classified(tagging, given, found) if given.classification else found
    if given.term_name:
        terms = reader.match(given.term_name.partition("@")[0])
        found = found[
            np.isin(found, meanings_of(reader, terms[reader.state.role[terms] == Role.TERM]))
        ]
    entities: list[int] = found.tolist()
    if (of_tags := given.tag_filters) and (of_tags.attribute_name or of_tags.criterion):
        held = classifications_of(call, entities)
        entities = [e for e in entities if any(of_tags.holds(c["attributes"]) for c in held[e])]
    if given.entity_filters or given.sort_by:
        values = {each.entity.id: attributes_of(call, each) for each in shown(reader, entities)}
        entities = [e for e in entities if (given.entity_filters or Criterion()).holds(values[e])]
        keys = {
            e: (isinstance(v, str), v if isinstance(v, str | int | float) else 0)
            for e in entities
            for v in [values[e].get(given.sort_by)]
        }
        entities.sort(key=keys.__getitem__, reverse=given.sort_order.upper() == "DESCENDING")
    return entities


def _result(call: Call, given: Parameters) -> Json:
    entities = _matching(call, given)
    page = entities[given.offset :][: min(given.limit or 100, limits.PAGE_SIZE)]
    result = {
        "queryType": "BASIC",
        "searchParameters": given.as_json(),
        "approximateCount": len(entities),
    }
    return result | (
        {"entities": list(headers_of(call, page, given.attributes).values())} if page else {}
    )


def basic(call: Call) -> Json:
    in_query = {name: call.parameter(name) or None for name in call.request.GET}
    return _result(
        call,
        call.body(Parameters) if call.request.method == "POST" else checked(Parameters, in_query),
    )


def quick(call: Call) -> Json:
    return {"searchResults": basic(call), "aggregationMetrics": {}}


class Saved(AtlasDocument):
    guid: str = ""
    name: str
    search_type: str = "BASIC"
    search_parameters: Parameters


def _guid(saved: SavedSearch) -> str:
    return str(uuid.UUID(int=0x53 << 120 | saved.pk))


def _parameters(saved: SavedSearch) -> Json:
    return saved.atlas_parameters or {"query": saved.query}


def _as_json(saved: SavedSearch) -> Json:
    common = {
        "guid": _guid(saved),
        "name": saved.name,
        "ownerName": str(saved.owner),
        "searchType": "BASIC",
    }
    return common | {"searchParameters": _parameters(saved)}


def _own(call: Call) -> list[SavedSearch]:
    if call.parameter("user", call.user.username) != call.user.username:
        raise unsupported("Reading another user's saved searches")
    return list(SavedSearch.objects.filter(owner=call.user))


def _saved(call: Call, key: str) -> SavedSearch:
    if found := [saved for saved in _own(call) if key in (saved.name, _guid(saved))]:
        return found[0]
    raise AtlasError("404-00-009", f"You have no saved search {quoted(key)}.")


def save(call: Call) -> Json:
    """The explorer lists it too, by its words, type and classification."""
    given = call.body(Saved)
    if given.search_type != "BASIC":
        raise unsupported("The search DSL")
    is_new, parameters = call.request.method == "POST", given.search_parameters
    saved = SavedSearch(owner=call.user) if is_new else _saved(call, given.guid or given.name)
    saved.name = check_definition_name("a search", given.name, 100)
    if any(other.name == saved.name and other.pk != saved.pk for other in _own(call)):
        raise AtlasError("409-00-006", f"The search {quoted(saved.name)} already exists.")
    filters = (("type", parameters.type_name), ("tag", parameters.classification))
    saved.query = str(SearchQuery(parameters.query, tuple(pair for pair in filters if pair[1])))
    saved.atlas_parameters = parameters.as_json()
    saved.save()
    return _as_json(saved)


def list_saved(call: Call) -> list[Json]:
    return list(map(_as_json, _own(call)))


def get_saved(call: Call, key: str) -> Json:
    return _as_json(_saved(call, key))


def execute(call: Call, key: str) -> Json:
    return _result(call, checked(Parameters, _parameters(_saved(call, key))))


def delete_saved(call: Call, key: str) -> None:
    _saved(call, key).delete()

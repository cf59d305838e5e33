"""Lays out what a reader sees as the rows of Open Manta's seven files.

Manta calls a provider a resource, and any other entity a node.
"""

from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from catalog.arrays import Ints, Mask, distinct_rows, mask_of
from catalog.batch.properties import Properties
from catalog.read.edge_properties import merged_edge_properties
from catalog.read.properties import DistinctProperties
from catalog.read.reader import CatalogReader
from catalog.vocabulary import DESCRIPTION, LAYER, LAYER_TYPE, SOURCE_CODE, TECHNOLOGY, EdgeKind
from lineage.formats.manta.load import COMPLETE, LOCATION, VIA
from lineage.formats.manta.writer import Coded, Rows, attribute_rows, rows_of

_MOST_ID_DIGITS = 17


class Sheets:
    """The rows of one export, of the whole catalog or of one provider."""

    def __init__(self, reader: CatalogReader, provider: int | None, *, source_code: bool) -> None:
        self._reader = reader
        # A restricted user's export holds no source code, not even what they may read on a page.
        self._with_source_code = source_code and not reader.restricted

        state = reader.state
        is_exported = reader.name_visible.copy()
        if provider:
            is_exported &= state.tree.holds(provider, np.arange(len(is_exported)))
        is_root = state.tree.parent == 0
        self.nodes = np.flatnonzero(is_exported & ~is_root)
        self._provider_of_node = reader.providers_of(self.nodes)
        self._providers = np.union1d(np.flatnonzero(is_exported & is_root), self._provider_of_node)

        # Several sources may claim one edge, and each has a row for it.
        rows = state.rows.edges[state.edge_is_live]
        is_shown = is_exported & reader.visible
        self.edges_left_out = int((is_shown[rows.start] != is_shown[rows.end]).sum())
        rows = rows[is_shown[rows.start] & is_shown[rows.end]]
        rows.via[~is_shown[rows.via]] = 0
        first_rows, self._edge_of_claim = distinct_rows(*rows.key()[1:])
        self._edge_claims = rows
        self.edges = rows[first_rows]

    def all(self) -> Iterator[tuple[str, list[Rows]]]:
        """Each file's name without its extension, and its rows in one or more parts."""
        layers, resources, provider_attributes = self._provider_rows()
        yield "layer", [layers]
        yield "resource", [resources]
        yield "node", [self._node_rows()]
        yield "edge", self._edge_rows()
        yield "node_attribute", [provider_attributes, self._node_attributes(source_code=False)]
        yield "edge_attribute", self._edge_attributes()
        if self._with_source_code:
            node_ids, _, code = self._node_attributes(source_code=True)
            yield "source_code", [[node_ids, code]]

    @cached_property
    def _node_properties(self) -> DistinctProperties:
        return self._reader.distinct_properties(self.nodes)

    @cached_property
    def _edge_properties(self) -> DistinctProperties:
        return merged_edge_properties(
            self._reader, self._edge_claims.properties, self._edge_of_claim, len(self.edges)
        )

    @cached_property
    def _id_offset(self) -> int:
        """What to add to node ids, so that none equals the value of a location or a via.

        An import takes such a value for a node's id if a node has that id.
        """
        values = []
        for properties in self._node_properties.sets:
            values += properties.values.get(LOCATION, [])
        for properties in self._edge_properties.sets:
            for name, given in properties.values.items():
                if name.lower() == VIA:
                    values += given
        return max(map(_as_id, values), default=0)

    def _node_ids(self, entities: Ints) -> Ints:
        """Each entity's id in the files. A provider is no node, and gets 0."""
        is_provider = self._reader.state.tree.parent[entities] == 0
        return np.where(is_provider, 0, entities + np.int64(self._id_offset))

    def _paths(self, entities: Ints) -> Coded:
        distinct, positions = np.unique(entities, return_inverse=True)
        return Coded(positions, [entity.path for entity in self._reader.describe(distinct)])

    def _provider_rows(self) -> tuple[Rows, Rows, Rows]:
        """The rows of layers, of resources, and of the properties that fit no resource's cell."""
        properties = self._reader.properties(self._providers, with_source_code=True)
        layer_ids: dict[tuple[str, str], str] = {}
        resources = []
        attributes = []
        for provider in self._reader.describe(self._providers):
            remaining = dict(properties[provider.id].values)
            technology = _take_cell(remaining, TECHNOLOGY)
            description = _take_cell(remaining, DESCRIPTION)
            layer = (_take_cell(remaining, LAYER), _take_cell(remaining, LAYER_TYPE))
            layer_id = layer_ids.setdefault(layer, str(len(layer_ids) + 1)) if any(layer) else ""
            resources.append((str(provider.id), provider.name, technology, description, layer_id))
            attributes += [(provider.path, name, value) for name, value in _pairs(remaining)]
        layers = [(layer_id, *layer) for layer, layer_id in layer_ids.items()]
        return rows_of(layers), rows_of(resources), rows_of(attributes)

    def _node_rows(self) -> Rows:
        state = self._reader.state
        name_ids, name_of_node = np.unique(
            state.rows.entities.name[self.nodes], return_inverse=True
        )
        names = self._reader.snapshot.texts(name_ids)
        type_names = self._reader.snapshot.type_names
        types = [type_names.get(type_id, "") for type_id in range(max(type_names) + 1)]
        return [
            self._node_ids(self.nodes),
            self._node_ids(state.tree.parent[self.nodes]),
            Coded(name_of_node, [names[name_id] for name_id in name_ids.tolist()]),
            Coded(state.type[self.nodes], types),
            self._provider_of_node,
        ]

    def _edge_rows(self) -> list[Rows]:
        """The edges, in two parts: one that ends at a provider names both its ends by path."""
        parents = self._reader.state.tree.parent
        ends_at_provider = (parents[self.edges.start] == 0) | (parents[self.edges.end] == 0)
        return [
            self._rows_of_edges(~ends_at_provider, self._node_ids),
            self._rows_of_edges(ends_at_provider, self._paths),
        ]

    def _rows_of_edges(self, chosen: Mask, name_ends: Callable[[Ints], Ints | Coded]) -> Rows:
        ends = self.edges.end[chosen]
        return [
            np.flatnonzero(chosen) + 1,
            name_ends(self.edges.start[chosen]),
            name_ends(ends),
            Coded(self.edges.kind[chosen], [kind.name for kind in EdgeKind]),
            self._reader.providers_of(ends),
        ]

    def _node_attributes(self, *, source_code: bool) -> Rows:
        """The rows of the nodes' source code, or else those of all their other properties."""
        sets = []
        for properties in self._node_properties.sets:
            pairs = _pairs(properties.values | properties.internal)
            sets.append([pair for pair in pairs if _is_source_code(*pair) == source_code])
        return attribute_rows(self._node_ids(self.nodes), self._node_properties.of_entity, sets)

    def _edge_attributes(self) -> list[Rows]:
        """The edges' properties, then the process that each goes via, then which are complete."""
        edge_ids = np.arange(1, len(self.edges) + 1)
        sets = [_pairs(each.values | each.internal) for each in self._edge_properties.sets]
        via = np.flatnonzero(self.edges.via)
        # One claim that is not complete is enough to warn of every column.
        incomplete = self._edge_of_claim[self._edge_claims.complete == 0]
        complete = np.flatnonzero(~mask_of(incomplete, len(self.edges)))
        return [
            attribute_rows(edge_ids, self._edge_properties.of_entity, sets),
            [edge_ids[via], Coded(np.zeros_like(via), [VIA]), self._paths(self.edges.via[via])],
            attribute_rows(edge_ids[complete], np.zeros_like(complete), [[(COMPLETE, "true")]]),
        ]


def _pairs(properties: Properties) -> list[tuple[str, str]]:
    return [(name, value) for name, values in properties.items() for value in values]


def _is_source_code(name: str, value: str) -> bool:
    return name == SOURCE_CODE and value != ""


def _as_id(text: str) -> int:
    """The node id that an import could take this text for, or 0."""
    text = text.strip()
    is_number = text.isascii() and text.isdecimal() and len(text) <= _MOST_ID_DIGITS
    return int(text) if is_number else 0


def _take_cell(properties: Properties, name: str) -> str:
    """Remove a property and return its value, if one cell can hold it unchanged. Else give ""."""
    values = properties.get(name, [])
    if len(values) != 1 or not values[0] or values[0] != values[0].strip():
        return ""
    return properties.pop(name)[0]

"""What a view holds, as the rows of the seven files."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from catalog.arrays import Ints, distinct_rows, mask_of
from catalog.batch.properties import Properties, decode, union
from catalog.read.reader import CatalogReader
from catalog.vocabulary import DESCRIPTION, LAYER, LAYER_TYPE, SOURCE_CODE, TECHNOLOGY, EdgeKind
from lineage.formats.manta.load import COMPLETE, LOCATION, VIA
from lineage.formats.manta.writer import Coded, Rows, attribute_rows, rows_of


class Sheets:
    def __init__(self, reader: CatalogReader, provider: int | None, *, source_code: bool) -> None:
        self._reader, state = reader, reader.state
        # A script's text and an expression may name what a restricted reader must not see.
        self._source_code = source_code and not reader.restricted
        self._inside = reader.named.copy()
        if provider:
            self._inside &= state.tree.holds(provider, np.arange(len(reader.named)))
        self.nodes = np.flatnonzero(self._inside & (state.tree.parent != 0))
        self._provider_of_node = reader.providers_of(self.nodes)
        roots = np.flatnonzero(self._inside & (state.tree.parent == 0))
        self._providers = np.union1d(roots, self._provider_of_node)
        edges, shown = state.rows.edges[state.edge_is_live], self._inside & reader.visible
        self.edges_left_out = int((shown[edges.start] != shown[edges.end]).sum())
        self._every_edge = edges[shown[edges.start] & shown[edges.end]]
        self._every_edge.via[~shown[self._every_edge.via]] = 0
        first, self._edge_of_row = distinct_rows(*self._every_edge.key()[1:])
        self.edges = self._every_edge[first]

    def all(self) -> Iterator[tuple[str, list[Rows]]]:
        layers, resources, provider_attributes = self._provider_rows()
        yield "layer", [layers]
        yield "resource", [resources]
        yield "node", [self._node_rows()]
        yield "edge", self._edge_rows()
        yield "node_attribute", [provider_attributes, self._node_attributes(code=False)]
        yield "edge_attribute", self._edge_attributes()
        if self._source_code:
            node, _, code = self._node_attributes(code=True)
            yield "source_code", [[node, code]]

    def _properties(self, entities: Ints) -> tuple[Ints, list[Properties]]:
        found = self._reader.snapshot.properties(entities * self._reader.visible[entities])
        return found.of_entity, list(map(decode, found.texts))

    @cached_property
    def _node_sets(self) -> tuple[Ints, list[Properties]]:
        return self._properties(self.nodes)

    @cached_property
    def _edge_sets(self) -> tuple[Ints, list[Properties]]:
        """An edge that several sources claim has all their properties."""
        rows = self._every_edge.properties * (not self._reader.restricted)
        stored = self._reader.snapshot.texts(rows) | {0: "{}"}
        text_of, together = np.zeros(len(self.edges), np.int32), defaultdict(list)
        np.maximum.at(text_of, self._edge_of_row, rows)
        for row in np.flatnonzero((rows != 0) & (rows != text_of[self._edge_of_row])).tolist():
            together[self._edge_of_row[row]].append(stored[rows[row]])
        for number, (edge, texts) in enumerate(together.items(), 1):
            stored[-number] = union(stored[text_of[edge]], *texts)
            text_of[edge] = -number
        ids, place = np.unique(text_of, return_inverse=True)
        return place, [decode(stored[text]) for text in ids.tolist()]

    @cached_property
    def _id_offset(self) -> int:
        """A reader takes these values for ids where it can, so no node may have such an id."""
        values = [v for known in self._node_sets[1] for v in known.get(LOCATION, ())]
        values += [
            v
            for known in self._edge_sets[1]
            for name in known
            if name.lower() == VIA
            for v in known[name]
        ]
        return max(
            (
                int(v)
                for v in map(str.strip, values)
                if v.isascii() and v.isdecimal() and len(v) < 18
            ),
            default=0,
        )

    def _ids(self, entities: Ints) -> Ints:
        return np.where(
            self._reader.state.tree.parent[entities] == 0, 0, entities + np.int64(self._id_offset)
        )

    def _provider_rows(self) -> tuple[Rows, Rows, Rows]:
        """What a resource's row has no cell for is an attribute of the provider's path."""
        place, sets = self._properties(self._providers)
        layers: dict[tuple[str, str], str] = {}
        resources, attributes = [], []
        for provider, row in zip(
            self._reader.describe(self._providers), place.tolist(), strict=True
        ):
            rest = dict(sets[row])
            kind, about, *layer = (
                rest.pop(name)[0] if _fits_a_cell(rest.get(name, [])) else ""
                for name in (TECHNOLOGY, DESCRIPTION, LAYER, LAYER_TYPE)
            )
            layer_id = (
                layers.setdefault((layer[0], layer[1]), str(len(layers) + 1)) if any(layer) else ""
            )
            resources.append((str(provider.id), provider.name, kind, about, layer_id))
            attributes += [
                (provider.path, name, v) for name, values in rest.items() for v in values
            ]
        return (
            rows_of([(id_, *layer) for layer, id_ in layers.items()]),
            rows_of(resources),
            rows_of(attributes),
        )

    def _node_rows(self) -> Rows:
        snapshot, state = self._reader.snapshot, self._reader.state
        name_ids, name = np.unique(state.rows.entities.name[self.nodes], return_inverse=True)
        names = snapshot.texts(name_ids)
        types = [snapshot.type_names.get(id_, "") for id_ in range(max(snapshot.type_names) + 1)]
        return [
            self._ids(self.nodes),
            self._ids(state.tree.parent[self.nodes]),
            Coded(name, [names[text] for text in name_ids.tolist()]),
            Coded(state.type[self.nodes], types),
            self._provider_of_node,
        ]

    def _edge_rows(self) -> list[Rows]:
        """A provider has no node id, so an edge that ends at one names both ends by path."""
        edges, numbers = self.edges, np.arange(1, len(self.edges) + 1)
        parent, kinds = self._reader.state.tree.parent, [kind.name for kind in EdgeKind]
        by_path = (parent[edges.start] == 0) | (parent[edges.end] == 0)
        return [
            [
                numbers[rows],
                name(edges.start[rows]),
                name(edges.end[rows]),
                Coded(edges.kind[rows], kinds),
                self._reader.providers_of(edges.end[rows]),
            ]
            for rows, name in ((~by_path, self._ids), (by_path, self._paths))
        ]

    def _paths(self, entities: Ints) -> Coded:
        distinct, place = np.unique(entities, return_inverse=True)
        return Coded(place, [entity.path for entity in self._reader.describe(distinct)])

    def _node_attributes(self, *, code: bool) -> Rows:
        place, sets = self._node_sets
        pairs = [
            [
                (name, v)
                for name, values in known.items()
                for v in values
                if (name == SOURCE_CODE and v != "") == code
            ]
            for known in sets
        ]
        return attribute_rows(self._ids(self.nodes), place, pairs)

    def _edge_attributes(self) -> list[Rows]:
        place, sets = self._edge_sets
        pairs = [[(name, v) for name, values in known.items() for v in values] for known in sets]
        via = np.flatnonzero(self.edges.via)
        # One claim that is not complete is enough to warn of every column.
        complete = np.flatnonzero(
            ~mask_of(self._edge_of_row[self._every_edge.complete == 0], len(self.edges))
        )
        return [
            attribute_rows(np.arange(1, len(self.edges) + 1), place, pairs),
            [via + 1, Coded(np.zeros_like(via), [VIA]), self._paths(self.edges.via[via])],
            attribute_rows(complete + 1, np.zeros_like(complete), [[(COMPLETE, "true")]]),
        ]


def _fits_a_cell(values: list[str]) -> bool:
    return len(values) == 1 and values[0] != "" and values[0] == values[0].strip()

"""Checks the edges and attributes of one bundle, and turns the bundle into a batch."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catalog.arrays import NO_ROW, Ints, Mask, ints, mask_of, pick
from catalog.batch import EDGES, ENTITIES, PROPERTIES, Batch, TagRow
from catalog.batch.properties import factorise
from catalog.vocabulary import SOURCE_CODE, EdgeKind, Retraction, Role, Strength
from lineage.formats.manta.extensions import (
    COMPLETE,
    HELD_EDGE,
    HELD_TAG,
    LOCATION,
    MENTIONED,
    ROLE,
    VIA,
    HeldTag,
    without_numbers,
)
from lineage.formats.manta.held_edges import read_held_edges
from lineage.formats.manta.ids import check_names, rows_with, with_valid_ids
from lineage.formats.manta.nodes import SKIPPED, Nodes
from lineage.formats.manta.references import Chain, PathReferences
from lineage.formats.manta.sheets import Sheet, letters
from lineage.formats.tables import as_mask, is_empty

_AMBIGUOUS = -3
_EDGE_KINDS = {letters(kind.name): kind for kind in EdgeKind}
_BOOLEANS = {"true": 1, "yes": 1, "1": 1, "false": 0, "no": 0, "0": 0}
_SCANNED_FILE = {
    "hash": "sourceHash",
    "technology": "sourceTechnology",
    "connection": "sourceConnection",
}


class Load:
    """One bundle on its way to a batch: its nodes have been read, and `finish` reads the rest."""

    def __init__(self, nodes: Nodes, sheets: dict[str, Sheet]) -> None:
        self._nodes = nodes
        self._sheets = sheets
        # Entities that this bundle names only by path, and their rows in the batch.
        self._referred: dict[Chain, int] = {}
        self._referred_rows: list[dict[str, object]] = []

    @property
    def entities(self) -> pa.Table:
        return self._nodes.entities

    def finish(self, references: PathReferences) -> Batch:
        """Read the edges and attributes, once `references` knows the nodes of every bundle."""
        edges, edge_properties = self._edges(references)
        held = self._take_held_edges(references)
        owners = pc.add(held.edge_properties["owner"], pa.scalar(len(edges), pa.int32()))
        held_properties = held.edge_properties.set_column(0, "owner", owners)
        tags = self._take_tags(references)
        roles = self._take_roles()
        own_entities = self._with_mentions()
        properties = [self._nodes.provider_properties, *self._node_properties(references)]
        referred = pa.Table.from_pylist(self._referred_rows, ENTITIES)
        entities = pa.concat_tables([own_entities, referred])
        return Batch(
            entities=entities,
            edges=pa.concat_tables([edges, held.edges]),
            entity_properties=pa.concat_tables(properties),
            edge_properties=pa.concat_tables([edge_properties, held_properties]),
            tags=tags,
            roles=roles,
            revives_mentions=True,
        )

    def _take_attributes(self, name: str) -> Sheet:
        """Remove the node attributes of this name, and return them."""
        sheet = self._sheets["node_attribute"]
        is_named = as_mask(pc.equal(sheet.text("name"), name))
        if is_named.any():
            self._sheets["node_attribute"] = sheet.where(~is_named)
        return sheet.where(is_named)

    def _take_held_edges(self, references: PathReferences) -> Batch:
        sheet = self._take_attributes(HELD_EDGE)
        starts = self._node_rows(sheet, "node", references)
        return read_held_edges(sheet, starts, lambda paths: self._find_nodes(paths, references)[0])

    def _take_tags(self, references: PathReferences) -> list[TagRow]:
        sheet = self._take_attributes(HELD_TAG)
        owners = self._node_rows(sheet, "node", references).tolist()
        tags = [HeldTag.decode(text) for text in sheet.text("value").to_pylist()]
        is_unread = np.array([tag is None for tag in tags], np.bool_)
        sheet.add_problems(is_unread, "The value is not a tag as an export writes it.")
        return [
            TagRow(owner, **vars(tag))
            for owner, tag in zip(owners, tags, strict=True)
            if tag and owner >= 0
        ]

    def _with_mentions(self) -> pa.Table:
        """Return the entities, of which those that an export marks so are only mentioned."""
        rows = self._nodes.rows_of(self._take_attributes(MENTIONED).trimmed("node"))
        strength = self.entities["strength"].to_numpy().copy()
        strength[rows[rows >= 0]] = Strength.MENTIONS
        return self.entities.set_column(
            ENTITIES.get_field_index("strength"), "strength", [strength]
        )

    def _take_roles(self) -> dict[str, int]:
        """Return the roles that the bundle gives to types, by the types' names."""
        sheet = self._take_attributes(ROLE)
        rows = self._nodes.rows_of(sheet.trimmed("node"))
        words = sheet.trimmed("value")
        is_valid = (rows >= 0) & as_mask(pc.is_in(words, pa.array(Role.words())))
        sheet.add_problems(~is_valid, "The role {} is not known, or its node is not.", words)
        types = self.entities["type"].take(rows[is_valid]).to_pylist()
        roles = map(Role.from_word, words.filter(is_valid).to_pylist())
        return dict(zip(types, roles, strict=True))

    def _edges(self, references: PathReferences) -> tuple[pa.Table, pa.Table]:
        """Return the batch's edges and their properties."""
        sheet, ids = with_valid_ids(self._sheets.pop("edge"), may_be_empty=True)
        start = self._node_rows(sheet, "source", references)
        end = self._node_rows(sheet, "target", references)
        code, spellings = factorise(sheet.trimmed("type"))
        kind = ints([_EDGE_KINDS.get(letters(spelling), NO_ROW) for spelling in spellings])[code]
        known = ", ".join(kind.name for kind in EdgeKind)
        sheet.add_problems(
            kind == NO_ROW, f"The edge type {{}} is none of {known}.", sheet.trimmed("type")
        )
        kept = (start >= 0) & (end >= 0) & (kind != NO_ROW) & self._has_known_resource(sheet)

        row_of_edge = ints(np.where(kept, np.cumsum(kept) - 1, SKIPPED))

        attributes = self._sheets.pop("edge_attribute")
        wanted = attributes.trimmed("edge")
        owner = pick(row_of_edge, ids.rows_with(wanted), NO_ROW)
        owner[is_empty(wanted)] = NO_ROW
        attributes.add_problems(owner == NO_ROW, "The edge {} is not among the edges.", wanted)
        attributes.add_problems(owner == SKIPPED, "The edge {} has a problem of its own.", wanted)
        owner[check_names(attributes)] = SKIPPED
        via, complete = self._take_flags(attributes, owner, int(kept.sum()), references)
        unset = np.zeros(len(via), np.bool_)
        columns = [start[kept], end[kept], kind[kept].astype(np.int8), via, complete, unset, unset]
        properties = _properties(owner, attributes.trimmed("name"), attributes.text("value"))
        return pa.table(columns, schema=EDGES), properties

    def _take_flags(
        self, attributes: Sheet, owner: Ints, count: int, references: PathReferences
    ) -> tuple[Ints, Mask]:
        """Return each edge's `via` and `complete`, and set those attributes' owners to SKIPPED.

        An attribute whose value is no node, or no boolean, stays an ordinary property.
        """
        names = pc.ascii_lower(attributes.trimmed("name"))
        values = attributes.trimmed("value")

        via = np.full(count, NO_ROW, np.int32)
        rows = np.flatnonzero(as_mask(pc.equal(names, VIA)) & (owner >= 0))
        process, _ = self._find_nodes(values.take(rows), references)
        via[owner[rows[process >= 0]]] = process[process >= 0]
        owner[rows[process >= 0]] = SKIPPED

        complete = np.zeros(count, np.bool_)
        rows = np.flatnonzero(as_mask(pc.equal(names, COMPLETE)) & (owner >= 0))
        code, spellings = factorise(values.take(rows))
        truth = ints([_BOOLEANS.get(spelling.lower(), NO_ROW) for spelling in spellings])[code]
        complete[owner[rows[truth == 1]]] = True
        owner[rows[truth != NO_ROW]] = SKIPPED
        return via, complete

    def _has_known_resource(self, edges: Sheet) -> Mask:
        """Check each edge's resource. It is not kept, so a bundle without any may name any."""
        wanted = edges.trimmed("resource")
        known = self._nodes.resource_ids
        dangling: Mask = (rows_with(wanted, known) == NO_ROW) & ~is_empty(wanted) & (len(known) > 0)
        edges.add_problems(dangling, "The resource {} is not among the resources.", wanted)
        return ~dangling

    def _node_properties(self, references: PathReferences) -> list[pa.Table]:
        """Return the nodes' attributes and source code, as tables of properties."""
        sheet = self._sheets.pop("node_attribute")
        source_code = self._sheets.pop("source_code")
        owner = self._node_rows(sheet, "node", references)
        owner[check_names(sheet)] = SKIPPED
        names = sheet.trimmed("name")
        values = sheet.text("value")

        # A sourceLocation is the id of a source_code row, and means nothing outside this bundle.
        located = np.flatnonzero(as_mask(pc.equal(names, LOCATION)))
        wanted = pc.utf8_trim_whitespace(values.take(located))
        is_file = source_code.table.filled_widths() > 2
        files, _ = with_valid_ids(source_code.where(is_file))
        code = source_code.where(~is_file)
        tables = []
        for found, columns in (
            (files, {"text": LOCATION} | _SCANNED_FILE),
            (code, {"text": SOURCE_CODE}),
        ):
            row = rows_with(wanted, found.trimmed("id"))
            holders = located[row != NO_ROW]
            row = row[row != NO_ROW]
            for column, name in columns.items():
                tables.append(_one_property(owner[holders], name, found.text(column).take(row)))
            owner[holders] = SKIPPED
        if len(files):  # an export with its code switched off has locations and no such rows
            dangling = mask_of(located, len(sheet)) & (owner >= 0)
            sheet.add_problems(
                dangling, "The sourceLocation {} is not among the source_code rows.", values
            )
            owner[dangling] = SKIPPED

        # Code that no sourceLocation names has the id of its node.
        of_nodes = code.where(rows_with(code.trimmed("id"), wanted) == NO_ROW)
        holders = self._node_rows(of_nodes, "id", references)
        tables.append(_one_property(holders, SOURCE_CODE, of_nodes.text("text")))
        return [*tables, _properties(owner, names, values)]

    def _node_rows(self, sheet: Sheet, column: str, references: PathReferences) -> Ints:
        """Return the entity row of each id or path in a column. A negative one is a problem."""
        wanted = sheet.trimmed(column)
        rows, is_path = self._find_nodes(wanted, references)
        what = "node" if column in ("node", "id") else f"{column} node"
        for wrong, message in (
            ((rows == NO_ROW) & ~is_path, "is not among the nodes."),
            ((rows == NO_ROW) & is_path, "is neither in this input nor in the catalog."),
            (rows == _AMBIGUOUS, "could be several nodes. Add a type, as in orders[Table]."),
            (rows == SKIPPED, "has a problem of its own."),
        ):
            sheet.add_problems(wrong, f"The {what} {{}} {message}", wanted)
        return rows

    def _find_nodes(self, wanted: pa.Array, references: PathReferences) -> tuple[Ints, Mask]:
        """Return the entity row of each id or path, and a mask of those read as paths."""
        rows = self._nodes.rows_of(wanted)
        is_path = rows == NO_ROW
        is_path[is_path] = as_mask(pc.match_substring(wanted.filter(is_path), "/"))
        if is_path.any():
            code, paths = factorise(wanted.filter(is_path))
            found = references.find(paths)
            rows[is_path] = ints([self._row_of_only(found[path]) for path in paths])[code]
        return rows, is_path

    def _row_of_only(self, chains: list[Chain]) -> int:
        if len(chains) != 1:
            return _AMBIGUOUS if chains else NO_ROW
        return self._row_of(chains[0])

    def _row_of(self, chain: Chain) -> int:
        """Return the row that refers to the entity at a path, adding it and its ancestors."""
        if chain not in self._referred:
            parent = self._row_of(chain[:-1]) if len(chain) > 1 else NO_ROW
            self._referred[chain] = len(self.entities) + len(self._referred_rows)
            row = {
                "parent": parent,
                "name": chain[-1].name,
                "type": chain[-1].type,
                "provider": self._referred[chain[:1]],
                "strength": Strength.REFERS,
                "retracts": Retraction.NOTHING,
                "step": 0,
            }
            self._referred_rows.append(row)
        return self._referred[chain]


def _properties(owner: Ints, names: pa.Array, values: pa.Array) -> pa.Table:
    table = pa.table([owner, without_numbers(names), values], schema=PROPERTIES)
    return table if (owner >= 0).all() else table.filter(owner >= 0)


def _one_property(owner: Ints, name: str, values: pa.Array) -> pa.Table:
    """Make a table that gives each owner one named property, unless its value is empty."""
    owner = np.where(is_empty(values), NO_ROW, owner)
    return _properties(owner, pa.repeat(name, len(owner)), values)

"""The rows of one load, checked and turned into a batch."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from catalog.arrays import NO_ROW, Ints, Mask, ints, mask_of, pick
from catalog.batch import EDGES, ENTITIES, PROPERTIES, Batch
from catalog.batch.properties import factorise
from catalog.vocabulary import SOURCE_CODE, EdgeKind, Retraction, Strength
from lineage.formats.manta.ids import rows_with, unusable_names, with_sound_ids
from lineage.formats.manta.nodes import SKIPPED, read_nodes
from lineage.formats.manta.references import Chain, PathReferences
from lineage.formats.manta.sheets import Sheet, letters
from lineage.formats.tables import as_mask, is_empty

_AMBIGUOUS = -3
_EDGE_KINDS = {letters(kind.name): kind for kind in EdgeKind}
LOCATION, VIA, COMPLETE = "sourceLocation", "via", "complete"
_TRUTHS = {"true": 1, "yes": 1, "1": 1, "false": 0, "no": 0, "0": 0}
_SCANNED_FILE = {
    "hash": "sourceHash",
    "technology": "sourceTechnology",
    "connection": "sourceConnection",
}


class Load:
    def __init__(self, sheets: dict[str, Sheet]) -> None:
        self._nodes = read_nodes(sheets.pop("layer"), sheets.pop("resource"), sheets.pop("node"))
        self._sheets = sheets
        self._referred: dict[Chain, int] = {}
        self._referred_rows: list[tuple[int, str, str | None, int, int, int, int]] = []

    @property
    def entities(self) -> pa.Table:
        return self._nodes.entities

    def finish(self, references: PathReferences) -> Batch:
        edges, edge_properties = self._edges(references)
        properties = [self._nodes.provider_properties, *self._node_properties(references)]
        rows = [dict(zip(ENTITIES.names, row, strict=True)) for row in self._referred_rows]
        entities = pa.concat_tables([self.entities, pa.Table.from_pylist(rows, ENTITIES)])
        return Batch(entities, edges, pa.concat_tables(properties), edge_properties)

    def _edges(self, references: PathReferences) -> tuple[pa.Table, pa.Table]:
        sheet = with_sound_ids(self._sheets.pop("edge"), may_be_empty=True)
        start = self._node_rows(sheet, "source", references)
        end = self._node_rows(sheet, "target", references)
        code, spellings = factorise(sheet.word("type"))
        kind = ints([_EDGE_KINDS.get(letters(spelling), NO_ROW) for spelling in spellings])[code]
        known = ", ".join(kind.name for kind in EdgeKind)
        sheet.report(kind == NO_ROW, f"The edge type {{}} is none of {known}.", sheet.word("type"))
        kept = (start >= 0) & (end >= 0) & (kind != NO_ROW) & self._has_known_resource(sheet)

        row_of_edge = ints(np.where(kept, np.cumsum(kept) - 1, SKIPPED))

        attributes = self._sheets.pop("edge_attribute")
        wanted = attributes.word("edge")
        owner = pick(row_of_edge, rows_with(wanted, sheet.word("id")), NO_ROW)
        owner[is_empty(wanted)] = NO_ROW
        attributes.report(owner == NO_ROW, "The edge {} is not among the edges.", wanted)
        attributes.report(owner == SKIPPED, "The edge {} has a problem of its own.", wanted)
        owner[unusable_names(attributes)] = SKIPPED
        via, complete = self._take_flags(attributes, owner, int(kept.sum()), references)
        no = np.zeros(len(via), np.bool_)
        columns = [start[kept], end[kept], kind[kept].astype(np.int8), via, complete, no, no]
        properties = _properties(owner, attributes.word("name"), attributes.text("value"))
        return pa.table(columns, schema=EDGES), properties

    def _take_flags(
        self, attributes: Sheet, owner: Ints, count: int, references: PathReferences
    ) -> tuple[Ints, Mask]:
        """`via` and `complete` leave the attributes, if their values can mean what ours do."""
        via, complete = np.full(count, NO_ROW, np.int32), np.zeros(count, np.bool_)
        names, values = pc.ascii_lower(attributes.word("name")), attributes.word("value")
        rows = np.flatnonzero(as_mask(pc.equal(names, VIA)) & (owner >= 0))
        process, _ = self._find_nodes(values.take(rows), references)
        via[owner[rows[process >= 0]]] = process[process >= 0]
        owner[rows[process >= 0]] = SKIPPED

        rows = np.flatnonzero(as_mask(pc.equal(names, COMPLETE)) & (owner >= 0))
        code, spellings = factorise(values.take(rows))
        truth = ints([_TRUTHS.get(spelling.lower(), NO_ROW) for spelling in spellings])[code]
        complete[owner[rows[truth == 1]]] = True
        owner[rows[truth != NO_ROW]] = SKIPPED
        return via, complete

    def _has_known_resource(self, edges: Sheet) -> Mask:
        """An edge's resource is not kept, so a load with no resources need not name a real one."""
        wanted, known = edges.word("resource"), self._nodes.resource_ids
        dangling: Mask = (rows_with(wanted, known) == NO_ROW) & ~is_empty(wanted) & (len(known) > 0)
        edges.report(dangling, "The resource {} is not among the resources.", wanted)
        return ~dangling

    def _node_properties(self, references: PathReferences) -> list[pa.Table]:
        sheet, sources = self._sheets.pop("node_attribute"), self._sheets.pop("source_code")
        owner = self._node_rows(sheet, "node", references)
        owner[unusable_names(sheet)] = SKIPPED
        names, values = sheet.word("name"), sheet.text("value")

        # A sourceLocation is the id of a source_code row, and means nothing outside this load.
        located = np.flatnonzero(as_mask(pc.equal(names, LOCATION)))
        wanted = pc.utf8_trim_whitespace(values.take(located))
        is_file = sources.table.filled_widths() > 2
        files, code = with_sound_ids(sources.where(is_file)), sources.where(~is_file)
        tables = []
        for found, columns in (
            (files, {"text": LOCATION} | _SCANNED_FILE),
            (code, {"text": SOURCE_CODE}),
        ):
            row = rows_with(wanted, found.word("id"))
            holders, row = located[row != NO_ROW], row[row != NO_ROW]
            for column, name in columns.items():
                tables.append(_given(owner[holders], name, found.text(column).take(row)))
            owner[holders] = SKIPPED
        if len(files):  # an export with its code switched off has locations and no such rows
            dangling = mask_of(located, len(sheet)) & (owner >= 0)
            sheet.report(
                dangling, "The sourceLocation {} is not among the source_code rows.", values
            )
            owner[dangling] = SKIPPED

        of_nodes = code.where(rows_with(code.word("id"), wanted) == NO_ROW)
        holders = self._node_rows(of_nodes, "id", references)
        tables.append(_given(holders, SOURCE_CODE, of_nodes.text("text")))
        return [*tables, _properties(owner, names, values)]

    def _node_rows(self, sheet: Sheet, column: str, references: PathReferences) -> Ints:
        """The entity row of each id or path in a column; negative, and reported, if it has none."""
        wanted = sheet.word(column)
        rows, is_path = self._find_nodes(wanted, references)
        what = "node" if column in ("node", "id") else f"{column} node"
        for wrong, message in (
            ((rows == NO_ROW) & ~is_path, "is not among the nodes."),
            ((rows == NO_ROW) & is_path, "is neither in this input nor in the catalog."),
            (rows == _AMBIGUOUS, "could be several nodes. Add a type, as in orders[Table]."),
            (rows == SKIPPED, "has a problem of its own."),
        ):
            sheet.report(wrong, f"The {what} {{}} {message}", wanted)
        return rows

    def _find_nodes(self, wanted: pa.Array, references: PathReferences) -> tuple[Ints, Mask]:
        rows = self._nodes.rows_of(wanted)
        is_path = (rows == NO_ROW) & as_mask(pc.match_substring(wanted, "/"))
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
        if chain not in self._referred:
            parent = self._row_of(chain[:-1]) if len(chain) > 1 else NO_ROW
            self._referred[chain] = len(self.entities) + len(self._referred_rows)
            provider, last = self._referred[chain[:1]], chain[-1]
            self._referred_rows.append(
                (parent, last.name, last.type, provider, Strength.REFERS, Retraction.NOTHING, 0)
            )
        return self._referred[chain]


def _properties(owner: Ints, names: pa.Array, values: pa.Array) -> pa.Table:
    table = pa.table([owner, names, values], schema=PROPERTIES)
    return table if (owner >= 0).all() else table.filter(owner >= 0)


def _given(owner: Ints, name: str, values: pa.Array) -> pa.Table:
    return _properties(
        np.where(is_empty(values), NO_ROW, owner), pa.repeat(name, len(owner)), values
    )

"""Small estates in a line or two: `a.x > b.x` is DIRECT, `a.x ~ b.x` is FILTER.

A name that starts with `job` is a script. Other names are tables, and their parts columns.
"""

import zipfile
from itertools import count

from catalog.batch.builder import BatchBuilder
from catalog.read.reader import CatalogReader
from catalog.read.tags import TagTree
from catalog.vocabulary import EdgeKind
from catalog.write.commit import CommitOptions, commit
from catalog.write.edges import EdgeRef, add_edge, remove_edge
from catalog.write.editor import Editor
from catalog.write.properties import ANY_VERSION, edit_properties
from catalog.write.rename import rename
from catalog.write.tags import AssignmentOptions, BlockTarget, assign, block
from catalog.write.undo import undo
from lineage.diff.comparison import Comparison
from lineage.diff.lists import diff_of
from lineage.diff.serializers import DiffSerializer
from lineage.entities.overview import overview_of
from lineage.entities.serializers import OverviewSerializer
from lineage.formats.files import files_at
from lineage.impact.answer import ImpactQuestion, impact_of
from lineage.imports.files import ReadOptions, import_files
from lineage.serializers import serialize
from lineage.tags.entity_tags import entity_tags_of
from lineage.tags.tagged import tagged

EDITOR = Editor("a test")
KINDS = {">": "DIRECT", "~": "FILTER", "=": "MAPS_TO"}


def _type_of(name):
    if name.startswith("term"):
        return "Term"
    if name.startswith("job"):
        return "ColumnFlow" if "." in name else "Script"
    return "Column" if "." in name else "Table"


def _parse(statements):
    names = {}
    edges = []
    for words in map(str.split, statements):
        for name in words[::2]:
            names |= dict.fromkeys([name.partition(".")[0], name])
        edges += zip(words[::2], words[2::2], map(KINDS.get, words[1::2]), strict=False)
    return list(names), edges


class Estate(BatchBuilder):
    def __init__(self, *statements, properties=None):
        super().__init__()
        self.rows = {"": self.provider("P")}
        names, edges = _parse(statements)
        for name in names:
            above, _, last = name.rpartition(".")
            known = (properties or {}).get(name)
            self.rows[name] = self.entity(self.rows[above], last, _type_of(name), known)
        for start, end, kind in edges:
            self.edge(self.rows[start], self.rows[end], EdgeKind[kind])


def manta_rows(*statements):
    names, edges = _parse(statements)
    return {
        "layer": [["L", "Physical", "Physical"]],
        "resource": [["R", "P", "Oracle", "", "L"]],
        "node": [[n, n.rpartition(".")[0], n.rpartition(".")[2], _type_of(n), "R"] for n in names],
        "edge": [[f"e{number}", *edge, "R"] for number, edge in enumerate(edges)],
    }


def manta_text(rows):
    def cell(text):
        return '"' + str(text).replace("\\", "\\\\").replace('"', '\\"') + '"'

    return "".join(",".join(map(cell, row)) + "\n" for row in rows)


def write_bundle(path, sheets):
    """A folder or a zip. A sheet is rows, or the file's own text or bytes."""
    files = {}
    for kind, content in sheets.items():
        text = manta_text(content) if isinstance(content, list) else content
        files[kind if "." in kind else f"{kind}.csv"] = (
            text.encode() if isinstance(text, str) else text
        )
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in files.items():
                archive.writestr(name, data)
    else:
        for name, data in files.items():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_bytes(data)
    return path


def short(entity):
    return ".".join(entity.parts[1:])


class Catalog:
    """The test's own catalog."""

    def __init__(self, folder):
        self.folder = folder
        self._folders = (folder / f"bundle{number}" for number in count())

    def commit(self, builder, source="scan", **intent):
        return commit(
            builder.build(), CommitOptions(source, "a test", allow_mass_removal=True, **intent)
        )

    def load(self, *statements, source="scan", properties=None, **intent):
        return self.commit(Estate(*statements, properties=properties), source, **intent)

    def import_path(self, path, source="scan", add=False, **options):
        intent = CommitOptions(
            source, "a test", add=add, allow_mass_removal=True, summary=path.name
        )
        return import_files(files_at([path]), intent, ReadOptions(**options))

    def import_sheets(self, sheets, **options):
        return self.import_path(write_bundle(next(self._folders), sheets), **options)

    def id(self, name):
        return CatalogReader.unrestricted().resolve(name)

    def show(self, name):
        return serialize(
            OverviewSerializer, overview_of(CatalogReader.unrestricted(), self.id(name))
        )

    def tag(self, name, tag="PII", **terms):
        return assign(
            CatalogReader.unrestricted(),
            [self.id(name)],
            self.tag_named(tag),
            AssignmentOptions(**terms),
            EDITOR,
        )

    def block(self, name, tag="PII", start=None, origin=None):
        ids = [self.id(place) if place else 0 for place in (name, start, origin)]
        stop = BlockTarget(ids[0], ids[1], self.tag_named(tag).pk if tag else 0, ids[2])
        block(CatalogReader.unrestricted(), stop, "a test", EDITOR)
        return stop

    def describe(self, name, text):
        return edit_properties(
            CatalogReader.unrestricted(),
            self.id(name),
            {"description": [text]},
            ANY_VERSION,
            EDITOR,
        )

    def link(self, start, end):
        return add_edge(CatalogReader.unrestricted(), EdgeRef(self.id(start), self.id(end)), EDITOR)

    def unlink(self, start, end):
        return remove_edge(
            CatalogReader.unrestricted(), EdgeRef(self.id(start), self.id(end)), EDITOR
        )

    def rename(self, name, new_name):
        reader = CatalogReader.unrestricted()
        return rename(reader, reader.resolve(name, or_vanished=True), new_name, EDITOR)[0]

    def undo(self, revision):
        return undo(revision, EDITOR).revision

    def names(self, at=None):
        reader = CatalogReader.unrestricted(at)
        return {short(entity) for entity in reader.describe(reader.visible.nonzero()[0])} - {""}

    def diff(self, before, after):
        return serialize(
            DiffSerializer,
            diff_of(
                Comparison(CatalogReader.unrestricted(before), CatalogReader.unrestricted(after))
            ),
        )

    def tag_named(self, name):
        return TagTree.load().named(name)

    def tagged(self, tag="PII", at=None):
        tagging = entity_tags_of(CatalogReader.unrestricted(at))
        return tagged(tagging, tagging.tags.named(tag))

    def inheritors(self, tag="PII", at=None):
        found = self.tagged(tag, at)
        return {short(row.entity) for row in found.rows(found.inherited)}

    def answer(self, name, at=None, **question):
        reader = CatalogReader.unrestricted(at)
        return impact_of(reader, ImpactQuestion((reader.resolve(name),), **question))

    def impact(self, name, **question):
        answer = self.answer(name, **question)
        rows = answer.rows(answer.reached)
        assert len({row.entity.id for row in rows}) == len(rows)
        return {short(row.entity): (row.effect, row.hops) for row in rows}

"""SQL read without a database, and its edges in the short form that tests write."""

from catalog.vocabulary import EdgeKind
from lineage.formats.sql.dialects import rules_of
from lineage.formats.sql.edges import edges_of
from lineage.formats.sql.model import Column, Script, Table
from lineage.formats.sql.replay import Replay
from lineage.formats.sql.warehouse import Warehouse


def short(end):
    if isinstance(end, Script):
        return "script"
    if isinstance(end, Table):
        return end.parts[-1].text.lower()
    return f"{short(end.table)}.{end.name.text.lower()}"


class Replayed:
    """The tables, edges and problems of some scripts."""

    def __init__(self, *texts, dialect="postgres"):
        self.warehouse = Warehouse(rules_of(dialect))
        scripts = [Script(f"{number}.sql", text) for number, text in enumerate(texts)]
        replay = Replay(self.warehouse)
        for script in scripts:
            replay.add(script)
        self.sql_edges = edges_of(replay.run(), self.warehouse.rules)
        self.problems = [
            problem for script in scripts for problem in script.errors + script.warnings
        ]

    def edges(self, kind=Column):
        return {
            f"{short(edge.start)} {'>' if edge.kind == EdgeKind.DIRECT else '~'} {short(edge.end)}"
            for edge in self.sql_edges
            if isinstance(edge.start, kind)
        }

    def columns(self, name):
        table = next(table for table in self.warehouse.tables if short(table) == name)
        return {column.name.text: column for column in table.columns}


def write_files(folder, **files):
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / f"{name}.sql").write_text(text)
    return folder

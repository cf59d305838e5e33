"""SQL read without a database, and its edges in the short form that tests write."""

from catalog.vocabulary import EdgeKind
from lineage.formats.sql.dialects import rules_of
from lineage.formats.sql.links import links_of
from lineage.formats.sql.model import Column, Script, Table
from lineage.formats.sql.replay import Replay
from lineage.formats.sql.warehouse import Warehouse


def short(end):
    if isinstance(end, Script):
        return "script"
    if isinstance(end, Table):
        return end.parts[-1].text.lower()
    return f"{short(end.table)}.{end.name.text.lower()}"


class Read:
    def __init__(self, *texts, dialect="postgres"):
        self.warehouse = Warehouse(rules_of(dialect))
        scripts = [Script(f"{number}.sql", text) for number, text in enumerate(texts)]
        replay = Replay(self.warehouse)
        for script in scripts:
            replay.add(script)
        self.links = links_of(replay.run(), self.warehouse.rules)
        self.problems = [problem for script in scripts for problem in script.faults + script.doubts]

    def edges(self, kind=Column):
        return {
            f"{short(link.start)} {'>' if link.kind == EdgeKind.DIRECT else '~'} {short(link.end)}"
            for link in self.links
            if isinstance(link.start, kind)
        }

    def columns(self, name):
        table = next(t for t in self.warehouse.tables if short(t) == name)
        return {column.name.text: column for column in table.columns}


def write_files(folder, **files):
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / f"{name}.sql").write_text(text)
    return folder

"""python -m tests.dbt: compares the verdicts of `check` with what a real `dbt build` does."""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.judges.home import scratch_home

HERE = Path(__file__).parent
# The artifacts are those of `dbt parse`, and of `dbt docs generate` before and after a first build.
MOMENTS = ("parsed", "first", "later")


def changes():
    """Each migration, after the selector of the nodes that it may touch."""
    sources = (HERE / "library" / "sources.sql").read_text()
    for table, definitions in re.findall(r"CREATE TABLE (\S+) \((.*)\);", sources):
        selector = "terms" if table in ("raw.branches", "raw.journal") else f"source:{table}+"
        yield selector, f"ALTER TABLE {table} ADD COLUMN extra text"
        for column in (definition.split()[0] for definition in definitions.split(",")):
            yield selector, f"ALTER TABLE {table} DROP COLUMN {column}"
            yield selector, f"ALTER TABLE {table} RENAME COLUMN {column} TO renamed"
    yield "terms", "ALTER TABLE mart.terms DROP COLUMN days"
    yield "fees", "ALTER TABLE mart.fees DROP COLUMN id"
    yield "fees", "ALTER TABLE mart.fees ADD COLUMN extra text"
    yield "member_history", "ALTER TABLE mart_past.member_history DROP COLUMN dbt_valid_to"


def verdicts_of(artifacts, migrations):
    from lineage.check.verdicts import check_migration
    from lineage.formats.base import SqlOptions
    from tests.judges.catalogs import catalog_of_paths

    with catalog_of_paths([artifacts], "duckdb") as (reader, _):
        options = SqlOptions("duckdb")
        return [check_migration(reader, [("m.sql", sql)], options).verdict for sql in migrations]


def judge(project, *, builds_all):
    """Return each migration that was built, with its verdicts and the harm that it did."""
    python = Path(shutil.which("dbt")).resolve().with_name("python")
    command = [python, "-I", HERE / "builds.py", project]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, env={"DO_NOT_TRACK": "1"}, **pipes) as dbt:
        for line in iter(dbt.stdout.readline, "ready\n"):
            if not line:
                sys.exit("dbt could not build the project.")
            print(line, end="")
        every_change = list(changes())
        migrations = [migration for _, migration in every_change]
        by_moment = [verdicts_of(project / moment, migrations) for moment in MOMENTS]
        tried = [
            (change, verdicts)
            for change, *verdicts in zip(every_change, *by_moment, strict=True)
            if builds_all or ("safe" in verdicts and "RENAME" not in change[1])
        ]
        dbt.communicate(json.dumps([change for change, _ in tried]))
    harms = json.loads((project / "harm.json").read_text())
    return [(sql, verdicts, harm) for ((_, sql), verdicts), harm in zip(tried, harms, strict=True)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="default: only safe drops and adds")
    options = parser.parse_args()
    with scratch_home(), tempfile.TemporaryDirectory() as folder:
        project = shutil.copytree(HERE / "library", Path(folder, "library"))
        results = judge(project, builds_all=options.all)
    for migration, verdicts, harm in results:
        print(f"{migration}: {' '.join(verdicts)}: {harm or 'no harm'}")
    for number, moment in enumerate(MOMENTS):
        counts = Counter((bool(harm), verdicts[number]) for _, verdicts, harm in results)
        for (is_harmful, verdict), count in sorted(counts.items()):
            print(f"{moment}: {count} {'harmful' if is_harmful else 'harmless'} called {verdict}")
    sys.exit(any(harm and "safe" in verdicts for _, verdicts, harm in results))


main()

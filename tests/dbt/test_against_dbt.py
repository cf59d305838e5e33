import subprocess
import sys

from tests.support.needs import ROOT, program

UNUSED = ["members.nickname", "loans.remark", "books.colour", "gifts.giver", "banned.cause"]


def test_what_is_called_safe_builds_in_real_dbt_and_unused_columns_are_called_safe():
    program("dbt with dbt-duckdb", "dbt")
    command = [sys.executable, "-m", "tests.dbt"]
    judged = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert judged.returncode == 0, judged.stdout + judged.stderr
    for table, column in (name.split(".") for name in UNUSED):
        (line,) = (
            line for line in judged.stdout.splitlines() if f"{table} DROP COLUMN {column}:" in line
        )
        assert line.endswith(" safe: no harm")

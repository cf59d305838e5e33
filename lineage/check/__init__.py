"""Tells what a schema change will break, before it is made.

`verdicts.check_migration` takes a reader and SQL files, and gives a `results.CheckResult`.

1. `statements` goes through the migration in order, and replays it on a copy of the tables.
2. Before each change, a module of `judges` notes in a `Finding` what depends on it.
3. `settlement` takes out what the migration goes on to drop, mend or restore.
4. `report` adds the gaps, puts each finding through the gate, and gives it a verdict.
"""

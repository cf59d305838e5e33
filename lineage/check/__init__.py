"""Tells what a schema change will break, before it is made.

`verdicts.check_migration` takes a reader and SQL files, and gives a `results.CheckResult`.
"""

"""Real databases, and the real dbt, judge the verdicts of `check`."""

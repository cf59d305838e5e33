"""What a schema change will break, told before it is made."""

SAFE, UNKNOWN, BREAKS = VERDICTS = ("safe", "unknown", "breaks")  # from the best to the worst

"""What an entity feeds, and what feeds it.

`answer.impact_of` takes a reader and a question, and gives an `Impact`. The other modules turn
that into groups, a summary, JSON and downloads, or save it as a report.
"""

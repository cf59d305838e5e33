"""Derives where tags flow, why, and where they probably belong.

Assignments, blocks and edges go in; inherited tags are never stored. Start from
`entity_tags.entity_tags_of(reader)`, whose result most functions here take.
"""

"""Reads gaps: a snapshot and some entities in, the gaps that concern those out.

`index` lists a snapshot's gaps as arrays, `concerns` matches their names with entities,
`stored` reads their texts, and `answers` puts them through the gate. `subjects` says what a gap
concerns, `acceptances` which acceptances have lapsed, and `earlier` which sources were read before
readers stated their gaps.
"""

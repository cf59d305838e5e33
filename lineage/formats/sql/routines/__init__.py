"""Follows lineage through procedural code: routines, blocks, and the SQL in their strings.

1. `syntax` parses each dialect into one form, and `commands` makes steps of it for the replay.
2. `registry` keeps the routines that are defined, and loads those of other sources.
3. `control` goes through code with a `Frame`, which holds its variables. `embedded`, `cursors`,
   `declarations`, `dynamic` and `calls` follow each kind of statement.
4. `summaries` analyses each routine once, with placeholders for what its callers pass.
   `placeholders` then puts the callers' columns in their place.
5. `claims` makes the entities.

`program` joins these to the replay.
"""

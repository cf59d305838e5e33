"""Makes people's work follow the parts of a script when their lines move.

Manta's scanners name a statement for its place, as in `<84,3>MERGE INSERT`, and number its ports.
After an edit to the script, such a name may be gone or mean another statement, so no redirect can
stand for the move. `outlines` describes a script before and after a change, `matching` pairs the
parts, `destinations` decides where the work on each goes, and `following` moves its rows.
"""

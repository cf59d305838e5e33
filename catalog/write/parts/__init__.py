"""Makes people's work follow the parts of a script when their lines move.

Manta's scanners name a statement for its place, as in `<84,3>MERGE INSERT`, and number its ports.
After an edit to the script, such a name may be gone or mean another statement, so no redirect can
stand for the move. `versions` gives the `outlines` of a script before and after a change, and
`matching` pairs their parts. `destinations` decides where work goes, and `following` moves it.
"""

"""What differs between two states of the catalog: past ones, or now and after an import.

Two readers go into a `Comparison`, which holds arrays. `diff_of` and `preview_of` turn that into
plain values.
"""

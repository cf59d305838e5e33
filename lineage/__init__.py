"""Reading lineage in, and working answers out."""

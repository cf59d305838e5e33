"""What looks wrong in the catalog, and how much of it has lineage."""

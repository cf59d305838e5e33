"""What differs between two states of the catalog: past ones, or now and after an import."""

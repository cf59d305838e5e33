"""Reads the catalog. `reader.CatalogReader` is the entry point: a user in, plain values out."""

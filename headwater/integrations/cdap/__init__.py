"""CDAP's routes for reading field lineage."""

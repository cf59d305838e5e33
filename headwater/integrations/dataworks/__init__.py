"""DataWorks' metadata and lineage API, version 2024-05-18."""

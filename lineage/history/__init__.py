"""The answers about revisions and sources, which `catalog.read` reads."""

"""Describes entities and providers, with what features such as tags add to the catalog's own."""

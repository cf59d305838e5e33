"""Serves other catalogs' APIs. Each has a folder with its routes, translation and errors."""

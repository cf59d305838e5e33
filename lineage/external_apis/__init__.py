"""The work behind other catalogs' APIs (Atlas and DataWorks), apart from their wire formats.

`writer` makes their small writes, which cost the same however large the catalog is. The other
modules take a reader and work out what their reads need.
"""

"""Small writes by other catalogs' clients, which cost the same however large the catalog is."""

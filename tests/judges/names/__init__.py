"""Each column is renamed, and PostgreSQL tells which routines `check` should name."""

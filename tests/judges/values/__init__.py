"""Random procedures are run, and what each source column changes must be in its impact."""

"""Lineage from running pipelines: taking reports in, and answering about runs."""

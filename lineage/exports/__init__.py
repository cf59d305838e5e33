"""Taking the catalog out again, as Open Manta."""

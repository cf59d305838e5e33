"""DataWorks' ids and entities, which its API and its spreadsheets share."""

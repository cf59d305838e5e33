"""What the lineage graph shows: cards, the scripts between them, and a traced column."""

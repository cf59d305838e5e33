"""What running pipelines report: OpenLineage events and field operations."""

"""Reads what running pipelines send: OpenLineage events, and recordings of field operations.

JSON goes in and a `RunEvent` comes out. The merged facets of a run's events then give the
`ObservedLineage` of that run.
"""

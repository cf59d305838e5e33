"""The lineage graph that the explorer draws: datasets, the scripts between them, a traced column.

`graph.LineageGraph` takes a reader and `GraphOptions`, and chooses the nodes and links.
`graph_json.graph_json` turns it into what the page's script draws.
"""

"""What will fail without an entity. Impact and the check both ask here, so that they agree.

`failures.will_fail` takes a reader and entities, and gives each dependent once. Below it,
`dependents` holds the rules, `usage` those for changes that take no name away, and `index` the
cached arrays that both work on.
"""

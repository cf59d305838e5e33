"""What a schema holds beside plain tables and views: synonyms, partitions, stages and the like.

`readers.read` takes the statements that define these, `clauses.link_created` the clauses of a
CREATE, and `lookup.special_table` the names. They all end as tables and flows.
"""

"""Lineage from running pipelines.

An event waits in the `inbox`. A worker then merges it into its run (`store`), adds the job's runs
up (`job_lineage`) and commits the result (`sync`). The other modules answer questions about runs.
"""

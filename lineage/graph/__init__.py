"""The closure engine: arrays in, arrays out. It knows no Django and checks no permission.

`steps.build_graph` turns a tree and its edges into a `Graph`. `closure.closure` finds all that
some entities reach in it, each with its effect and hops. `paths` explains how.
"""

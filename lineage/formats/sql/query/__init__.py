"""Works out where each column of a query, and each value of an expression, comes from."""

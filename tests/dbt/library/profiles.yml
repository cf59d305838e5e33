library:
  target: test
  outputs:
    test: {type: duckdb, path: warehouse.duckdb, schema: mart, threads: 1, keep_open: false}

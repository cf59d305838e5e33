"""Brings files into the catalog: `import_files` takes files, and commits what they hold."""

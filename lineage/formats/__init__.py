"""One module or folder per format: bytes and a read-only lookup in, a Batch out."""

"""The closure engine: arrays in, arrays out."""

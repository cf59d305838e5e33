"""Migrations are applied to random estates, and the harm is compared with the verdict."""

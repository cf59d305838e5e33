"""The rows that remember runs. They lie beside the claims, so one transaction writes both."""

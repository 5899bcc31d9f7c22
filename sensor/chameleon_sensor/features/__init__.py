"""The catalogue of what models see of a connection."""

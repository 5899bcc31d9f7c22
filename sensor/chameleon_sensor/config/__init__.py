"""The owner's settings: one TOML file, checked when it is read."""

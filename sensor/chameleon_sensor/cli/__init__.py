"""The sensor's command line."""

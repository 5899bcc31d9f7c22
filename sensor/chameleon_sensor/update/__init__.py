"""Pulling signed releases from a repository."""

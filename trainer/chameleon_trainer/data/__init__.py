"""Captures, tables and folds."""

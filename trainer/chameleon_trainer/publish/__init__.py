"""Signed releases in a static folder, by The Update Framework."""

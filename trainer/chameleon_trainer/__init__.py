"""Chameleon's offline trainer."""

"""Replays cases through a model, and reports what its owner would have felt."""

"""A round of adaptation, and the gate that a candidate must pass."""

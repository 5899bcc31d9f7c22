"""The ways in which incidents leave the daemon."""

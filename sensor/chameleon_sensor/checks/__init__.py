"""The usual ways in which a sensor is blind, each with its fix. `doctor` prints them, and the daemon exports them."""

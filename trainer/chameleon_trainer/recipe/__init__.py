"""From captures to a bundle."""

"""From scored connections to incidents."""

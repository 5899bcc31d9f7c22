"""Simulated devices, upsets and attacks, as the rows that Zeek would log. Nothing here sends a packet."""

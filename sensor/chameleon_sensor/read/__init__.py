"""Bytes of a Zeek log in, typed blocks of connections out."""

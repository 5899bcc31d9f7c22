"""Optimisers behind one ask-and-tell interface, and the means to evaluate their points."""

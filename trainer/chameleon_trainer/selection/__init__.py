"""Feature selection: by a tuned ensemble's importances, or from a Pareto front."""

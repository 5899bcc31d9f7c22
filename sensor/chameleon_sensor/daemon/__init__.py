"""The long-running sensor: follows the log, keeps its state, and answers for it."""

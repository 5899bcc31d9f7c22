"""The one kind of error that is the user's to fix."""


class UserError(Exception):
    """A fault in input, settings or surroundings. Its message is one line: the cause, then the remedy."""

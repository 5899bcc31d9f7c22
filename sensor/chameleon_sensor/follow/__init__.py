"""A growing, rotating log in; blocks out, each with the position from which to go on."""

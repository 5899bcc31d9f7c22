"""Ends a process between any two of its steps on the disk, with no chance to tidy up."""

import itertools
import os
import traceback
import warnings

CUT = 77


def cut_short(step, function, *arguments):
    """Call the function in a child that dies before its `step`th rename, flush or removal. False if it got through."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # the child uses none of the other threads' locks
        child = os.fork()
    if child == 0:
        steps = itertools.count()

        def counted(original):
            return lambda *given, **named: os._exit(CUT) if next(steps) == step else original(*given, **named)

        for name in ("replace", "unlink", "rmdir", "fsync"):
            setattr(os, name, counted(getattr(os, name)))
        try:
            function(*arguments)
            os._exit(0)
        finally:
            traceback.print_exc()
            os._exit(1)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, CUT)
    return status == CUT

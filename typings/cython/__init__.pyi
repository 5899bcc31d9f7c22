# Cython's pure-Python mode as mypy should see it: C numbers are int and float. Cython ships no such stub.
import builtins
from collections.abc import Callable
from typing import Any, Self

type bint = bool
type char = builtins.int
type uchar = builtins.int
type int = builtins.int
type uint = builtins.int
type longlong = builtins.int
type ulonglong = builtins.int
type Py_ssize_t = builtins.int
type size_t = builtins.int
type double = builtins.float
type float = builtins.float
type void = None
type p_char = Any
type p_uchar = Any
type p_const_char = Any
type p_const_uchar = Any
type p_double = Any
type p_int = Any
type p_float = Any
type p_void = Any

NULL: Any

class pointer[T](Any):  # type: ignore[misc]
    def __add__(self, places: builtins.int, /) -> Self: ...

def cclass[T](target: T, /) -> T: ...
def cfunc[T](target: T, /) -> T: ...
def ccall[T](target: T, /) -> T: ...
def final[T](target: T, /) -> T: ...
def inline[T](target: T, /) -> T: ...
def exceptval[T](value: object = ..., /, *, check: bool = ...) -> Callable[[T], T]: ...
def declare(kind: object, value: object = ..., /, *, visibility: str = ...) -> Any: ...
def cast(kind: object, value: object, /) -> Any: ...
def address(target: object, /) -> Any: ...
def sizeof(target: object, /) -> builtins.int: ...

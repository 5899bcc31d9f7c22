# Cython's pure-Python mode as mypy should see it: C numbers are int and float. Cython ships no such stub.
import builtins
from collections.abc import Callable
from typing import Any, Generic, Self, TypeAlias, TypeVar

_T = TypeVar("_T")

bint: TypeAlias = bool
char: TypeAlias = builtins.int
uchar: TypeAlias = builtins.int
int: TypeAlias = builtins.int
uint: TypeAlias = builtins.int
longlong: TypeAlias = builtins.int
ulonglong: TypeAlias = builtins.int
Py_ssize_t: TypeAlias = builtins.int
size_t: TypeAlias = builtins.int
double: TypeAlias = builtins.float
float: TypeAlias = builtins.float
void: TypeAlias = None
p_char: TypeAlias = Any
p_uchar: TypeAlias = Any
p_const_char: TypeAlias = Any
p_const_uchar: TypeAlias = Any
p_double: TypeAlias = Any
p_int: TypeAlias = Any
p_float: TypeAlias = Any
p_void: TypeAlias = Any

NULL: Any

class pointer(Any, Generic[_T]):  # type: ignore[misc]
    def __add__(self, places: builtins.int, /) -> Self: ...

def cclass(target: _T, /) -> _T: ...
def cfunc(target: _T, /) -> _T: ...
def ccall(target: _T, /) -> _T: ...
def final(target: _T, /) -> _T: ...
def inline(target: _T, /) -> _T: ...
def exceptval(value: object = ..., /, *, check: bool = ...) -> Callable[[_T], _T]: ...
def declare(kind: object, value: object = ..., /, *, visibility: str = ...) -> Any: ...
def cast(kind: object, value: object, /) -> Any: ...
def address(target: object, /) -> Any: ...
def sizeof(target: object, /) -> builtins.int: ...

"""Regions and tasks for `ranktrace record`. Outside a recording they do nothing.

    @ranktrace.region
    def solve(): ...

    with ranktrace.task("gemm", id=("gemm", i, j), depends={("trsm", i): block.nbytes}):
        ...

They nest, and end in the thread in which they began, so no `with` block may stay open across an
`await` or a `yield`. A decorated coroutine or generator has a visit each time that it runs on.
"""

from __future__ import annotations

import functools
import hashlib
import inspect
import itertools
import numbers
import os
import sys
import types
from typing import (Any, Callable, Generator, Hashable, Iterable, Mapping, TypeVar, Union, cast,
                    overload)

from ._recorder import CODE, FUNCTION, table as _table

__all__ = ["is_recorded", "phase", "region", "submit", "task"]

_Function = TypeVar("_Function", bound=Callable[..., Any])
# Ids of tasks, or for each of them the bytes that it passes on.
_Depends = Union[Iterable[Hashable], Mapping[Any, int], None]

_IDS = 1 << 64
_unnamed_ids = itertools.count()


def _restart_unnamed_ids() -> None:
    global _unnamed_ids
    _unnamed_ids = itertools.count(int.from_bytes(os.urandom(8), "little"))


if _table is not None:
    _restart_unnamed_ids()
    os.register_at_fork(after_in_child=_restart_unnamed_ids)


def _encode(text: object) -> bytes:
    return str(text).encode(errors="backslashreplace")


def _plain(id: Hashable) -> object:
    """Makes equal ids read the same, as NumPy's integers and Python's do not."""
    if isinstance(id, (tuple, list)):
        return tuple(_plain(part) for part in id)
    return int(id) if isinstance(id, numbers.Integral) else id


def _number(id: Hashable) -> int:
    """The same in every process, which hash() is not."""
    plain = _plain(id)
    if isinstance(plain, int) and 0 <= plain < _IDS:
        return plain
    return int.from_bytes(hashlib.blake2b(_encode(repr(plain)), digest_size=8).digest(), "little")


def _declare(number: int, depends: _Depends) -> None:
    if _table is None or depends is None:
        return
    if isinstance(depends, (str, bytes, numbers.Integral)):
        depends = [depends]
    pairs = depends.items() if isinstance(depends, Mapping) else ((other, 0) for other in depends)
    for other, size in {_number(other): size for other, size in pairs}.items():
        _table.task_depends(number, other, max(int(size), 0))


class _Span:
    """A context manager that also decorates functions."""

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        pass

    def _for_calls(self, function: Callable[..., Any]) -> Callable[..., _Span]:
        """What gives the span of a call, from the call's arguments."""
        return lambda *arguments, **keywords: self

    def _resumed(self) -> _Span:
        """The span of what follows a suspension."""
        return self

    def __call__(self, function: _Function) -> _Function:
        """The result is of the same kind as `function`, which frameworks go by."""
        if _table is None or inspect.isclass(function) or inspect.isasyncgenfunction(function):
            return function
        if isinstance(function, (staticmethod, classmethod)):
            return cast(_Function, type(function)(self(function.__func__)))
        span_of = self._for_calls(function)

        def plain(*arguments: Any, **keywords: Any) -> Any:
            with span_of(*arguments, **keywords):
                return function(*arguments, **keywords)

        def generator(*arguments: Any, **keywords: Any) -> Any:
            span = span_of(*arguments, **keywords)
            return (yield from _stepwise(function(*arguments, **keywords), span))

        async def coroutine(*arguments: Any, **keywords: Any) -> Any:
            span = span_of(*arguments, **keywords)
            return await cast(Any, _stepwise(function(*arguments, **keywords), span))

        recorded = (coroutine if inspect.iscoroutinefunction(function)
                    else generator if inspect.isgeneratorfunction(function) else plain)
        return cast(_Function, functools.wraps(function)(recorded))


@types.coroutine
def _stepwise(inner: Any, span: _Span) -> Generator[Any, Any, Any]:
    """Runs a generator or coroutine, with the span open only while it is not suspended."""
    step, given = inner.send, None
    while True:
        try:
            with span:
                yielded = step(given)
        except StopIteration as stop:
            return stop.value
        span = span._resumed()
        try:
            step, given = inner.send, (yield yielded)
        except BaseException as exception:
            step, given = inner.throw, exception


def _is_decorated(value: object) -> bool:
    return callable(value) or isinstance(value, (staticmethod, classmethod))


_NOTHING = _Span()


def _name_of(function: Callable[..., Any]) -> str:
    return str(getattr(function, "__qualname__", type(function).__name__))


class _Region(_Span):
    def __init__(self, name: str | None, file: str, line: int, kind: int = CODE) -> None:
        assert _table is not None
        self._name = name
        self._place = (_encode(name or "region"), os.fsencode(file), line, kind)
        self._handle = 0
        self._table = _table

    def __enter__(self) -> None:
        self._handle = self._handle or self._table.region_define(*self._place)
        self._table.region_begin(self._handle)

    def __exit__(self, *exception: object) -> None:
        self._table.region_end(self._handle)

    def _for_calls(self, function: Callable[..., Any]) -> Callable[..., _Span]:
        code = getattr(function, "__code__", None)
        span = _Region(self._name or _name_of(function), code.co_filename if code else "",
                       code.co_firstlineno if code else 0, FUNCTION)
        return lambda *arguments, **keywords: span


class _Task(_Span):
    def __init__(self, type: str | None, id: Any, depends: Any) -> None:
        assert _table is not None
        self._type = type
        self._id = id
        self._depends = depends
        self._table = _table

    def __enter__(self) -> None:
        number = next(_unnamed_ids) % _IDS if self._id is None else _number(self._id)
        _declare(number, self._depends)
        self._table.task_begin(_encode(self._type or "task"), number)

    def __exit__(self, *exception: object) -> None:
        self._table.task_end()

    def _resumed(self) -> _Span:
        return _Task(self._type, None, ())

    def _for_calls(self, function: Callable[..., Any]) -> Callable[..., _Span]:
        type = self._type or _name_of(function)

        def span_of(*arguments: Any, **keywords: Any) -> _Span:
            id, depends = (value(*arguments, **keywords) if callable(value) else value
                           for value in (self._id, self._depends))
            return _Task(type, id, depends)
        return span_of


class _Phase(_Span):
    def __init__(self, name: str) -> None:
        assert _table is not None
        self._name = _encode(name)
        self._table = _table

    def __enter__(self) -> None:
        self._table.phase_begin(self._name)

    def __exit__(self, *exception: object) -> None:
        self._table.phase_end()


def is_recorded() -> bool:
    """Whether this process runs under `ranktrace record`."""
    return _table is not None


@overload
def region(name: _Function) -> _Function: ...
@overload
def region(name: str | None = None) -> _Span: ...


def region(name: Any = None) -> Any:
    """A region, as a decorator or a context manager. A function's name is the default."""
    if _is_decorated(name):
        return region()(name)
    if _table is None:
        return _NOTHING
    caller = sys._getframe(1)
    return _Region(name, caller.f_code.co_filename, caller.f_lineno)


@overload
def task(type: _Function) -> _Function: ...


@overload
def task(type: str | None = None, id: Hashable = None,
         depends: _Depends | Callable[..., _Depends] = ()) -> _Span: ...


def task(type: Any = None, id: Any = None, depends: Any = ()) -> Any:
    """A run of a task, as a decorator or a context manager. A function's name is the default type.

    `id` is a number, a string or a tuple of those, and means the same task in all processes.
    `depends` lists the ids of the tasks that must end first, or maps each to the bytes that it
    passes to this one. In a decorator both may be functions, which get the call's arguments.
    """
    if _is_decorated(type):
        return task(None, id, depends)(type)
    return _NOTHING if _table is None else _Task(type, id, depends)


def submit(id: Hashable, depends: _Depends = ()) -> None:
    """Says that a task has been handed to a pool, which starts the clock of its delay."""
    if _table is not None:
        _table.task_submit(_number(id))
        _declare(_number(id), depends)


def phase(name: str) -> _Span:
    """A task runtime's own work, such as scheduling, as a decorator or a context manager."""
    return _NOTHING if _table is None else _Phase(name)

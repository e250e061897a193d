"""The recorder's table of functions, as ranktrace.h declares it."""

from __future__ import annotations

import ctypes
import os
import sys
from ctypes import c_char_p, c_int, c_size_t, c_uint32, c_uint64, c_void_p

CODE = 0
FUNCTION = 1

# These calls keep the interpreter's lock. They take far less time than getting it back would.
_call = ctypes.PYFUNCTYPE


class Table(ctypes.Structure):
    _fields_ = [
        ("size", c_size_t),
        ("region_define", _call(c_uint32, c_char_p, c_char_p, c_int, c_int)),
        ("region_begin", _call(None, c_uint32)),
        ("region_end", _call(None, c_uint32)),
        ("unused", c_void_p * 10),
        ("task_submit", _call(None, c_uint64)),
        ("task_depends", _call(None, c_uint64, c_uint64, c_uint64)),
        ("task_begin", _call(None, c_char_p, c_uint64)),
        ("task_end", _call(None)),
        ("phase_begin", _call(None, c_char_p)),
        ("phase_end", _call(None)),
        ("worker", _call(None)),
    ]


def _find_table() -> Table | None:
    if os.name != "posix":
        return None
    offer = getattr(ctypes.PyDLL(None), "ranktrace_table_v1", None)
    if offer is None:
        return None
    offer.restype = ctypes.POINTER(Table)
    pointer = offer()
    if not pointer or pointer.contents.size < ctypes.sizeof(Table):
        return None
    found: Table = pointer.contents
    return found


def _is_pool_worker() -> bool:
    """Whether multiprocessing started this interpreter, for a worker or to fork workers."""
    multiprocessing = sys.modules.get("multiprocessing")
    if multiprocessing is None:
        return False
    # While a new worker imports the main module, it has no parent yet.
    return (multiprocessing.parent_process() is not None
            or getattr(multiprocessing.current_process(), "_inheriting", False))


table = _find_table()
if table is not None and _is_pool_worker():
    table.worker()

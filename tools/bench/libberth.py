"""Just enough of libberth's C API to call a kernel on NumPy arrays."""

import ctypes
import os
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Any

SCALAR, ARRAY = 1, 2
TYPE_CLASSES = {"i": 0x10, "u": 0x20, "f": 0x30}


def pack_arg(value: Any) -> bytes:
    """A berth_arg, from a NumPy scalar or array."""
    code = TYPE_CLASSES[value.dtype.kind] | value.itemsize
    if value.ndim == 0:
        return struct.pack("II8sqq", SCALAR, code, value.tobytes(), 0, 0)
    return struct.pack("IIPqq", ARRAY, code, value.ctypes.data, value.size, 0)


class Runtime:
    def __init__(self, library: Path, devices: str) -> None:
        os.environ["BERTH_DEVICES"] = devices
        self.api = ctypes.CDLL(str(library))
        self.api.berth_last_error.restype = ctypes.c_char_p
        self.handle = ctypes.c_void_p()
        self.check(self.api.berth_open(None, ctypes.byref(self.handle)))
        del os.environ["BERTH_DEVICES"]

    def check(self, status: int) -> None:
        if status != 0:
            raise RuntimeError(self.api.berth_last_error().decode())

    def bind(self, name: str, arguments: list[Any]) -> Callable[[], None]:
        """The caller keeps the arrays alive."""
        kernel = ctypes.c_void_p()
        self.check(self.api.berth_find_kernel(self.handle, name.encode(), ctypes.byref(kernel)))
        args, count = b"".join(map(pack_arg, arguments)), ctypes.c_size_t(len(arguments))
        return lambda: self.check(self.api.berth_run(kernel, args, count, None))

"""frameworks.py LIBBERTH: DLPack tensors go between Berth and PyTorch on a real GPU, with no copy."""

import ctypes
import struct
import sys

try:
    import torch
except ImportError:
    sys.exit(77)
if not torch.cuda.is_available():
    sys.exit(77)

api, python = ctypes.CDLL(sys.argv[1]), ctypes.pythonapi
api.berth_last_error.restype = ctypes.c_char_p
python.PyCapsule_GetPointer.restype = ctypes.c_void_p
python.PyCapsule_New.restype = ctypes.py_object
NAMES = {"": (b"dltensor", b"used_dltensor"), "_versioned": (b"dltensor_versioned", b"used_dltensor_versioned")}


def made(function, *args):
    handle = ctypes.c_void_p()
    assert function(*args, ctypes.byref(handle)) == 0, api.berth_last_error()
    return handle


def take(tensor, kind):
    capsule = ctypes.py_object(tensor.__dlpack__(max_version=(1, 0) if kind else None))
    managed = ctypes.c_void_p(python.PyCapsule_GetPointer(capsule, NAMES[kind][0]))
    buffer = made(getattr(api, "berth_from_dlpack" + kind), runtime, managed)
    python.PyCapsule_SetName(capsule, NAMES[kind][1])
    return buffer


def give(buffer, device, shape, kind):
    sizes = (ctypes.c_int64 * len(shape))(*shape)
    managed = made(getattr(api, "berth_to_dlpack" + kind), buffer, device, sizes, ctypes.c_size_t(len(shape)))
    return torch.from_dlpack(python.PyCapsule_New(managed, NAMES[kind][0], None))


def saxpy(n, x, y):
    args = struct.pack("IIqqq", 1, 0x18, n, 0, 0) + struct.pack("IIfIqq", 1, 0x34, 2.0, 0, 0, 0)
    args += b"".join(struct.pack("IIPqq", 3, 0, buffer.value, 0, 0) for buffer in (x, y))
    kernel = made(api.berth_find_kernel, runtime, b"saxpy")
    assert api.berth_run(kernel, args, ctypes.c_size_t(4), None) == 0, api.berth_last_error()


for kind in NAMES:
    for place, device in ("cuda:0", b"cuda:0"), ("cpu", None):
        runtime = made(api.berth_open, None)
        x = torch.randint(-99, 99, (4097, 4100), device=place).float()[1:]
        theirs, ours = take(x, kind), made(api.berth_create_buffer, runtime, 0x34, ctypes.c_int64(x.numel()))
        y = give(ours, device, x.shape, kind)
        assert give(theirs, device, x.shape, kind).data_ptr() == x.data_ptr()
        for _ in range(50):  # Still running when Berth is called.
            y += 1
        saxpy(x.numel(), theirs, ours)
        api.berth_close(runtime)
        assert y.device == x.device and torch.equal(y, 2 * x + 50)
        del y

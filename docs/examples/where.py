"""Usage: python3 where.py BINARY ADDRESS

Writes BINARY.symdex, and prints the frames at a hexadecimal address.
"""

import ctypes
import os
import sys
from ctypes import POINTER, byref, c_char_p, c_size_t, c_uint32, c_uint64, c_void_p


class Error(ctypes.Structure):
    """symdex_error"""

    _fields_ = (("status", ctypes.c_int), ("message", ctypes.c_char * 1020))


class Frame(ctypes.Structure):
    """symdex_frame"""

    _fields_ = (
        ("name", c_char_p),
        ("file", c_char_p),
        ("start_file", c_char_p),
        ("start_address", c_uint64),
        ("line", c_uint32),
        ("column", c_uint32),
        ("discriminator", c_uint32),
        ("start_line", c_uint32),
        ("flags", c_uint32),
        ("instance", c_uint32),
        ("reserved", c_uint64 * 3),
    )


class ConvertOptions(ctypes.Structure):
    """A prefix of symdex_convert_options. Fields past `size` take their defaults."""

    _fields_ = (
        ("size", c_size_t),
        ("flags", ctypes.c_uint),
        ("detail", ctypes.c_int),
        ("thread_count", ctypes.c_uint),
        ("max_memory", c_size_t),
    )


converter = ctypes.CDLL("libsymdex_convert.so.0")
converter.symdex_convert_file.argtypes = (
    c_char_p,
    c_char_p,
    POINTER(ConvertOptions),
    POINTER(Error),
)
library = ctypes.CDLL("libsymdex.so.0")
library.symdex_open.argtypes = (c_char_p, c_void_p, POINTER(Error), POINTER(c_void_p))
library.symdex_lookup.argtypes = (
    c_void_p,
    c_uint64,
    ctypes.c_uint,
    POINTER(Frame),
    c_size_t,
    POINTER(c_size_t),
)
library.symdex_close.argtypes = (c_void_p,)
library.symdex_close.restype = None
library.symdex_status_text.restype = c_char_p


def convert_file(input_path: str, output_path: str) -> None:
    options = ConvertOptions(size=ctypes.sizeof(ConvertOptions), max_memory=256 << 20)
    error = Error()
    if converter.symdex_convert_file(
        os.fsencode(input_path), os.fsencode(output_path), byref(options), byref(error)
    ):
        raise RuntimeError(os.fsdecode(error.message))


def lookup_frames(index: c_void_p, address: int) -> list[Frame]:
    """The frames' strings are valid until `index` is closed."""
    depth = c_size_t(8)
    while True:
        frames = (Frame * depth.value)()
        status = library.symdex_lookup(
            index, address, 0, frames, len(frames), byref(depth)
        )
        if status:
            raise RuntimeError(library.symdex_status_text(status).decode())
        if depth.value <= len(frames):
            return list(frames)[: depth.value]


def print_frames(index_path: str, address: int) -> None:
    index, error = c_void_p(), Error()
    if library.symdex_open(os.fsencode(index_path), None, byref(error), byref(index)):
        raise RuntimeError(os.fsdecode(error.message))
    try:
        for frame in lookup_frames(index, address):
            line = b"%s at %s:%d\n" % (frame.name, frame.file, frame.line)
            sys.stdout.buffer.write(line)
    finally:
        library.symdex_close(index)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    try:
        convert_file(sys.argv[1], sys.argv[1] + ".symdex")
        print_frames(sys.argv[1] + ".symdex", int(sys.argv[2], 16))
    except (RuntimeError, ValueError) as error:
        sys.exit(str(error))

"""Builds files that ask for far more than they hold."""

import struct
from collections.abc import Sequence

from support.binaries import RESOURCES, fatbin_entries
from support.fixtures import compile_cuda

BLOCK = 1 << 17


def zero_frame(start: bytes, size: int, *, stated: bool = True) -> bytes:
    """A zstd frame of `start` and then zeros, in blocks of one repeated byte (RFC 8878)."""

    def block(kind: int, length: int, last: bool = False) -> bytes:
        return (length << 3 | kind << 1 | last).to_bytes(3, "little")

    header = struct.pack("<IBB", 0xFD2FB528, 0xC0 if stated else 0, 7 << 3) + (
        struct.pack("<Q", size) if stated else b""
    )
    whole, rest = divmod(size - len(start), BLOCK)
    return header + block(0, len(start)) + start + (block(1, BLOCK) + b"\0") * whole + block(1, rest, True) + b"\0"


def fatbin_of(frames: Sequence[tuple[bytes, int]]) -> bytes:
    """Each zstd frame, with the size that it claims, in place of the cubin in a fatbin of nvcc's."""
    flags = ("-gencode=arch=compute_90,code=sm_90", "-Xfatbin=-compress-all", "--compress-mode=size")
    model = compile_cuda(RESOURCES, "-fatbin", *flags).read_bytes()
    ((offset, header_size, _),) = fatbin_entries(model)
    fatbins = b""
    for frame, size in frames:
        header, payload = bytearray(model[offset : offset + header_size]), frame + bytes(-len(frame) % 8)
        struct.pack_into("<QI", header, 8, len(payload), len(frame))
        struct.pack_into("<Q", header, 56, size)
        fatbins += model[:8] + struct.pack("<Q", len(header) + len(payload)) + header + payload
    return fatbins


def ptx_with(symbols: Sequence[str]) -> str:
    entries = "".join(f".visible .entry {symbol}()\n{{\n\tret;\n}}\n" for symbol in symbols)
    return f".version 8.0\n.target sm_90\n.address_size 64\n{entries}"

"""The numbers in .npy, .npz and .safetensors files. repro studies their libraries, so it imports neither."""

import ast
import io
import json
import math
import struct
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from repro.registry.util import MIB, digest_of

_CODES = {
    **{"float16": "e", "float32": "f", "float64": "d", "bool8": "?"},
    **{f"int{bits}": code for bits, code in zip((8, 16, 32, 64), "bhiq", strict=True)},
    **{f"uint{bits}": code for bits, code in zip((8, 16, 32, 64), "BHIQ", strict=True)},
}
_KINDS = {"f": "float", "i": "int", "u": "uint", "b": "bool", "c": "complex", "bf": "bfloat"}
_MAX_UNPACKED_BYTES = 32 * MIB


@dataclass(frozen=True)
class Array:
    form: str
    """Its type and shape. Where the values cannot be read as numbers, it has their digest too."""
    shape: tuple[int, ...] = ()
    values: Sequence[float] = ()
    """In row-major order."""

    def index(self, position: int) -> str:
        indexes: list[int] = []
        for size in reversed(self.shape):
            position, within = divmod(position, size)
            indexes.insert(0, within)
        return str(indexes) if indexes else ""


def arrays_in(name: str, content: bytes) -> dict[str, Array]:
    """By the file's name, followed by the array's where it holds several."""
    try:
        if name.endswith(".npy"):
            return {name: _npy(content)}
        members = _npz(content) if name.endswith(".npz") else _safetensors(content)
        return {f"{name}: {key}": array for key, array in members}
    except (ValueError, SyntaxError, LookupError, TypeError, AttributeError, struct.error, zipfile.BadZipFile):
        return {name: _opaque("unreadable data", content)}


def _npy(content: bytes) -> Array:
    length = struct.Struct("<H" if content[6] == 1 else "<I")
    start = 8 + length.size
    end = start + length.unpack_from(content, 8)[0]
    header = ast.literal_eval(content[start:end].decode())
    kind, shape = header["descr"], tuple(header["shape"])
    if not (isinstance(kind, str) and kind[1] in _KINDS):
        return _opaque(f"{kind} {list(shape)}", content[end:])
    array = _numbers(f"{_KINDS[kind[1]]}{int(kind[2:]) * 8}", shape, content[end:], ">" if kind[0] == ">" else "<")
    if not (header["fortran_order"] and len(array.values) == math.prod(shape)):
        return array
    steps = [range(0, math.prod(shape[: axis + 1]), math.prod(shape[:axis]) or 1) for axis in range(len(shape))]
    return Array(array.form, shape, [array.values[sum(offsets)] for offsets in product(*steps)])


def _npz(content: bytes) -> Iterator[tuple[str, Array]]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for member in archive.infolist():
            is_small = member.file_size <= _MAX_UNPACKED_BYTES / len(archive.infolist())
            array = _npy(archive.read(member)) if is_small else Array(f"data with the checksum {member.CRC}")
            yield member.filename.removesuffix(".npy"), array


def _safetensors(content: bytes) -> Iterator[tuple[str, Array]]:
    start = 8 + struct.unpack_from("<Q", content)[0]
    for key, tensor in json.loads(content[8:start]).items():
        if key != "__metadata__":
            code, (first, last) = tensor["dtype"].lower(), tensor["data_offsets"]
            letters = code.rstrip("0123456789")
            kind = "bool8" if code == "bool" else _KINDS.get(letters, letters) + code.removeprefix(letters)
            yield key, _numbers(kind, tuple(tensor["shape"]), content[start + first : start + last])


def _numbers(kind: str, shape: tuple[int, ...], data: bytes, order: str = "<") -> Array:
    form, count = f"{kind.replace('bool8', 'bool')} {list(shape)}", math.prod(shape)
    if kind == "bfloat16":  # The upper half of a float32.
        widened = bytearray(2 * len(data))
        widened[2::4], widened[3::4] = data[::2], data[1::2]
        kind, data = "float32", bytes(widened)
    elif kind in ("complex64", "complex128"):
        kind, shape, count = f"float{int(kind[7:]) // 2}", (*shape, 2), 2 * count
    if kind not in _CODES:
        return _opaque(form, data)
    return Array(form, shape, struct.unpack(f"{order}{count}{_CODES[kind]}", data))


def _opaque(form: str, data: bytes) -> Array:
    return Array(f"{form} with the digest {digest_of(data.hex())[:12]}")

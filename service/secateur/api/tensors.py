"""The Open Inference Protocol's tensors, as JSON and in its binary extension."""

import math
import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from secateur.errors import Invalid
from secateur.operations.views import Json

BYTES = "BYTES"
DTYPES = {
    "BOOL": np.dtype("?"),
    **{f"INT{8 * size}": np.dtype(f"<i{size}") for size in (1, 2, 4, 8)},
    **{f"UINT{8 * size}": np.dtype(f"<u{size}") for size in (1, 2, 4, 8)},
    **{f"FP{8 * size}": np.dtype(f"<f{size}") for size in (2, 4, 8)},
}
_LENGTH = struct.Struct("<I")  # comes before each element of a BYTES tensor


def _refusal(tensor: Json, why: str) -> Invalid:
    return Invalid("invalid_tensor", f"Input {tensor['name'][:100]!r} {why}.")


def read_columns(tensors: list[Json], binary: bytes) -> list[list[Any]]:
    """Each tensor's values, all of one length. NaN becomes None."""
    columns: list[list[Any]] = []
    offset = 0
    for tensor in tensors:
        shape, size = tensor["shape"], tensor.get("parameters", {}).get("binary_data_size")
        if size is None:
            values = _flattened(tensor)
        elif type(size) is int and 0 <= size <= len(binary) - offset:
            values = _unpacked(tensor, binary[offset : offset + size])
            offset += size
        else:
            raise _refusal(tensor, "has a binary_data_size that the body does not hold")
        if sum(length != 1 for length in shape) > 1:
            raise _refusal(
                tensor, f"has the shape {shape}. Send a tensor of [rows] for each column"
            )
        if len(values) != math.prod(shape):
            raise _refusal(tensor, f"has {len(values)} values and the shape {shape}")
        if columns and len(values) != len(columns[0]):
            raise _refusal(tensor, f"has {len(values)} rows, and the first has {len(columns[0])}")
        columns.append([value if value == value else None for value in values])
    if offset != len(binary):
        raise Invalid("invalid_tensor", "The body holds bytes that belong to no input.")
    return columns


def _flattened(tensor: Json) -> list[Any]:
    if "data" not in tensor:
        raise _refusal(tensor, "has no data")
    values: list[Any] = tensor["data"]
    for _ in tensor["shape"][1:]:
        if all(isinstance(value, list) for value in values):
            values = [value for inner in values for value in inner]
    return values


def _unpacked(tensor: Json, data: bytes) -> list[Any]:
    try:
        if tensor["datatype"] != BYTES:
            return list(np.frombuffer(data, DTYPES[tensor["datatype"]]).tolist())
        values, end = [], 0
        while end < len(data):
            start = end + _LENGTH.size
            end = start + _LENGTH.unpack_from(data, end)[0]
            values.append(data[start:end].decode())
    except UnicodeDecodeError:
        raise _refusal(tensor, "is not UTF-8") from None
    except (ValueError, struct.error):
        end = -1
    if end != len(data):
        raise _refusal(tensor, "is cut off")
    return values


def datatype(array: NDArray[Any]) -> str:
    return {"b": "BOOL", "i": "INT64", "f": "FP64"}.get(array.dtype.kind, BYTES)


def written(name: str, array: NDArray[Any], as_binary: bool) -> tuple[Json, bytes]:
    """An output tensor, and the bytes that follow the JSON for it."""
    kind = datatype(array)
    tensor: Json = {"name": name, "datatype": kind, "shape": array.shape}
    if not as_binary:
        return tensor | {"data": array.ravel().tolist() if kind == BYTES else array.ravel()}, b""
    if kind == BYTES:
        labels = array.tolist()
        packed = {text: _LENGTH.pack(len(raw := text.encode())) + raw for text in set(labels)}
        data = b"".join(map(packed.__getitem__, labels))
    else:
        data = array.astype(DTYPES[kind], copy=False).tobytes()
    return tensor | {"parameters": {"binary_data_size": len(data)}}, data

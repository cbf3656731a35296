"""Records how NumPy and ml_dtypes read and round each narrow float, in floats.json beside this file."""

import json
import zlib
from pathlib import Path

import ml_dtypes
import numpy as np

TYPES = {
    "float16": np.float16,
    "bfloat16": ml_dtypes.bfloat16,
    "float8e4m3fn": ml_dtypes.float8_e4m3fn,
    "float8e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "float8e5m2": ml_dtypes.float8_e5m2,
    "float8e5m2fnuz": ml_dtypes.float8_e5m2fnuz,
    "float8e8m0": ml_dtypes.float8_e8m0fnu,
    "float4e2m1": ml_dtypes.float4_e2m1fn,
}


def checksum(values: np.ndarray) -> int:
    """Return the CRC-32 of the values as float32, with every NaN alike."""
    wide = values.astype(np.float32)
    return zlib.crc32(
        np.where(np.isnan(wide), np.uint32(0x7FC00000), wide.view(np.uint32))
        .astype("<u4")
        .tobytes()
    )


def record(name: str) -> dict[str, int]:
    """Return the checksums of every value, and of the rounding of each midpoint between two and of its neighbours."""
    dtype = TYPES[name]
    bits = ml_dtypes.finfo(dtype).bits
    values = (
        np.arange(2**bits).astype(np.uint16 if bits == 16 else np.uint8).view(dtype)
    )
    finite = values.astype(np.float64)
    finite = np.unique(finite[np.isfinite(finite)] + 0.0)
    if name == "float8e8m0":
        finite = finite[1:]  # ml_dtypes rounds all of float32's subnormal numbers up
    middles = ((finite[1:] + finite[:-1]) / 2).astype(np.float32)
    near = np.stack(
        [
            np.nextafter(middles, np.float32(-np.inf)),
            middles,
            np.nextafter(middles, np.float32(np.inf)),
        ],
        axis=1,
    )
    return {"values": checksum(values), "rounded": checksum(near.astype(dtype))}


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        records = {name: record(name) for name in TYPES}
    Path(__file__).with_name("floats.json").write_text(
        json.dumps(records, indent=1) + "\n"
    )

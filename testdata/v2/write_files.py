"""Wrote the files here, once: python write_files.py GRADWIRE. It needs NumPy, ml_dtypes, PyTorch and safetensors."""

import json
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import torch
from safetensors.torch import save_file

STORED = {
    "float16": np.float16,
    "bfloat16": ml_dtypes.bfloat16,
    "float8e4m3fn": ml_dtypes.float8_e4m3fn,
    "float8e4m3fnuz": ml_dtypes.float8_e4m3fnuz,
    "float8e5m2": ml_dtypes.float8_e5m2,
    "float8e5m2fnuz": ml_dtypes.float8_e5m2fnuz,
    "float8e8m0": ml_dtypes.float8_e8m0fnu,
    "float4e2m1": ml_dtypes.float4_e2m1fn,
    **{name: getattr(ml_dtypes, name) for name in ("int4", "uint4", "int2", "uint2")},
    **{
        name: getattr(np, name)
        for name in ("int8", "uint8", "int16", "uint16", "uint32", "uint64")
    },
}
WORDS = ["", "a", "naïve 名", 'say "NaN"']

nodes: list[dict[str, object]] = []
results: dict[str, dict[str, object]] = {}


def output(
    name: str, op: str, dtype: str, result: list[object], **members: object
) -> None:
    nodes.append({"id": name, "op": op, **members})
    results[name] = {"dtype": dtype, "shape": [len(result)], "value": result}


def constant(name: str, dtype: str, values: list[object]) -> None:
    output(name, "constant", dtype, values, attrs={"dtype": dtype}, value=values)
    output(
        name + " stored",
        "constant",
        dtype,
        values,
        attrs={"dtype": dtype},
        valueRef={"file": "own.safetensors", "key": name},
    )


def gradwire(*arguments: str, **members: object) -> None:
    Path("graph.json").write_text(
        json.dumps({"format": "gradwire", "version": 2, **members})
    )
    subprocess.run([sys.argv[1], *arguments], check=True, stdout=subprocess.DEVNULL)


for name, dtype in STORED.items():
    if "float" in name:
        about = ml_dtypes.finfo(dtype)
        values = np.array(
            [about.min, about.smallest_subnormal, 1, about.max], dtype
        ).astype(np.float32)
        constant(name, name, [float(str(x)) for x in values])
    else:
        limits = ml_dtypes.iinfo(dtype)
        constant(name, name, [int(limits.min), 0, 1, int(limits.max)])
constant("string", "string", list(WORDS))
# A small value goes into a weights file only if it came from a file.
gradwire(
    "run",
    "graph.json",
    "--save",
    "own.safetensors",
    nodes=[n for n in nodes if "value" in n],
)

half, byte = (
    np.array([0.5, 300, -2.25, 255.875], np.float16),
    np.array([3, 200, 0, 255], np.uint8),
)
brain = torch.tensor([1, 257, -0.1, 3e38]).to(torch.bfloat16)
np.savez("data.npz", half=half, byte=byte, words=np.array(WORDS))
save_file(
    {"brain": brain, "eighth": torch.tensor([0.5, 448, -3, 0]).to(torch.float8_e4m3fn)},
    "data.safetensors",
)
feeds = {}
for name, dtype_name, file in [
    ("half", "float16", "data.npz"),
    ("byte", "uint8", "data.npz"),
    ("words", "string", "data.npz"),
    ("brain", "bfloat16", "data.safetensors"),
    ("eighth", "float8e4m3fn", "data.safetensors"),
]:
    nodes.append(
        {"id": name, "op": "variable", "attrs": {"dtype": dtype_name, "shape": [4]}}
    )
    feeds[name] = {"path": file}


def numbers(values: torch.Tensor) -> list[object]:
    return [
        "Infinity" if np.isinf(x) else float(str(x)) for x in values.float().numpy()
    ]


output(
    "overflows",
    "mul",
    "float16",
    numbers(torch.tensor(half) * torch.tensor(half)),
    inputs=["half", "half"],
)
output("rounds", "mul", "bfloat16", numbers(brain * brain), inputs=["brain", "brain"])
output("wraps", "mul", "uint8", (byte * byte).tolist(), inputs=["byte", "byte"])
output(
    "widened",
    "cast",
    "float32",
    [0.5, 448, -3, 0],
    inputs=["eighth"],
    attrs={"dtype": "float32"},
)
output("fed words", "identity", "string", list(WORDS), inputs=["words"])

gradwire(
    "convert",
    "graph.json",
    "graph.json",
    nodes=nodes,
    outputs=list(results),
    feeds=feeds,
)
Path("own.safetensors").unlink()
Path("results.json").write_text(
    "{\n"
    + ",\n".join(f"{json.dumps(name)}: {json.dumps(r)}" for name, r in results.items())
    + "\n}\n"
)

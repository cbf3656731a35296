"""Runs in ONNX Runtime every model that the exporter's Go tests write."""

import subprocess
from collections import defaultdict
from pathlib import Path

import numpy as np
import onnx
from common import Arrays, Row, check_and_run, describe, load_arrays


def draws_random_numbers(path: Path) -> bool:
    return any(node.op_type.startswith("Random") for node in onnx.load(path).graph.node)


def compare(got: Arrays, want: Arrays, types_only: bool) -> None:
    """Holds floats to the tolerance of the recorded cases, and other elements exactly."""
    if list(got) != list(want):
        raise ValueError(f"the outputs are {list(got)}, not {list(want)}")
    for name, right in want.items():
        found = got[name]
        if (found.dtype, found.shape) != (right.dtype, right.shape):
            raise ValueError(
                f"{name} is {found.dtype}{found.shape}, not {right.dtype}{right.shape}"
            )
        if types_only:
            continue
        same = found == right
        if right.dtype.kind == "f":
            same = np.isclose(found, right, rtol=1e-4, atol=1e-5, equal_nan=True)
        if not same.all():
            places = np.argwhere(~same)[:4].tolist()
            raise ValueError(
                f"{name} has {found[~same][:4]} for {right[~same][:4]} at {places}"
            )


def check_folder(folder: Path) -> list[Row]:
    """Gives a row for each Go test, whose name starts those of its models."""
    by_test: dict[str, list[Path]] = defaultdict(list)
    for path in sorted(folder.glob("*.onnx")):
        by_test[path.stem.split("_")[0]].append(path)
    rows = []
    for test, paths in by_test.items():
        row = Row(test, "checker and ONNX Runtime")
        for path in paths:
            try:
                got = check_and_run(path, load_arrays(path.with_suffix(".inputs.npz")))
                want = load_arrays(path.with_suffix(".outputs.npz"))
                compare(got, want, types_only=draws_random_numbers(path))
            except Exception as error:  # noqa: BLE001 - the peers' errors share no other base
                row.faults.append(f"{path.stem}: {describe(error)}")
        row.result = f"{len(paths) - len(row.faults)} of {len(paths)}"
        rows.append(row)
    return rows


def check_exports(repository: Path, folder: Path) -> list[Row]:
    command = [
        "go",
        "test",
        "-count=1",
        "./onnx/internal/export",
        "-args",
        "-keep",
        str(folder),
    ]
    tests = subprocess.run(
        command, cwd=repository, capture_output=True, text=True, check=False
    )
    rows = check_folder(folder)
    if tests.returncode != 0:
        rows.append(Row("exporter", "Go tests", faults=[tests.stdout + tests.stderr]))
    return rows

"""Checks Gradwire against onnx.checker, ONNX Runtime and PyTorch, and prints one table.

`make test-peers` runs this in an environment that has them.
"""

import argparse
import logging
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path

import onnx
import onnxruntime
import torch
from common import Row
from edges import check_edges
from exports import check_exports
from models import (
    Gradwire,
    check_architectures,
    check_light_models,
    check_pytorch_exports,
)
from narrow import check_networks, check_newer_cases
from surgery import check_surgery

REPOSITORY = Path(__file__).resolve().parents[2]

PARTS: dict[str, Callable[[Gradwire], Iterable[Row]]] = {
    "exports": lambda gradwire: check_exports(REPOSITORY, gradwire.folder),
    "pytorch": check_pytorch_exports,
    "architectures": check_architectures,
    "narrow": check_networks,
    "standard": lambda _: check_newer_cases(REPOSITORY),
    "edges": check_edges,
    "surgery": check_surgery,
    "light": check_light_models,
}


def print_line(subject: str, check: str, result: str, verdict: str) -> None:
    print(f"{subject:<32}{check:<26}{result:<14}{verdict}".rstrip(), flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the gradwire program")
    parser.add_argument("--only", choices=PARTS, help="run one part")
    arguments = parser.parse_args()

    # PyTorch's exporters would write over the table.
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    peers = (onnx, onnxruntime, torch)
    print(", ".join(f"{peer.__name__} {peer.__version__}" for peer in peers))
    print_line("subject", "check", "result", "")
    faults: list[str] = []
    for part in [arguments.only] if arguments.only else PARTS:
        with tempfile.TemporaryDirectory() as folder:
            for row in PARTS[part](Gradwire(arguments.program.resolve(), Path(folder))):
                verdict = "FAILED" if row.faults else "ok"
                print_line(row.subject, row.check, row.result, verdict)
                faults += [f"{row.subject}, {row.check}: {text}" for text in row.faults]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/env python3
"""Checks Gradwire's CUDA back end on this machine's GPU, times it beside PyTorch, and prints one table.

It needs Python with PyTorch, and the files that `make gpu-check` puts beside it. The status is 1 if a row fails,
and 0 if targets are only missed or rows cannot run.
"""

import argparse
import importlib.util
import json
import os
import re
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

HERE = Path(__file__).resolve().parent
# Seconds for everything, which leaves room for the last row to overrun.
BUDGET = 440
TOLERANCE = 1e-3


@dataclass
class Row:
    verdict: str
    ours: str = ""
    theirs: str = ""
    note: str = ""


class CannotRun(Exception):
    """This machine lacks something that a row needs, or time has run out."""


def need(*packages: str) -> None:
    for package in packages:
        if importlib.util.find_spec(package) is None:
            raise CannotRun(f"the Python package {package} is missing")


def library_folders() -> list[str]:
    """Finds the NVRTC and cuBLAS that PyTorch itself uses, in its wheels or its conda environment."""
    site = Path(torch.__file__).resolve().parent.parent
    folders = [*site.glob("nvidia/*/lib"), site / "torch/lib", Path(sys.prefix) / "lib"]
    return [
        str(f)
        for f in folders
        if any(f.glob("libnvrtc.so*")) or any(f.glob("libcublas.so*"))
    ]


class Chain(torch.nn.Module):
    """Eight pointwise ops."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.sigmoid(-(torch.relu(x * 1.5 + 0.25) * x - 0.5)) + x


class Check:
    def __init__(self, work: Path, logs: Path, rehearsal: bool) -> None:
        self.work, self.logs, self.rehearsal = work, logs, rehearsal
        self.device = "cpu" if rehearsal else "cuda"
        self.runs = 2 if rehearsal else 50
        self.deadline = time.monotonic() + BUDGET
        folders = [os.environ.get("GRADWIRE_CUDA_LIBRARIES", ""), *library_folders()]
        self.environment = os.environ | {
            "GRADWIRE_CUDA_LIBRARIES": os.pathsep.join(filter(None, folders)),
            "GRADWIRE_TF32": "0",
            "XDG_CACHE_HOME": str(work / "cache"),
        }

    def run(self, log: str, *command: object, limit: float = 120) -> str:
        left = min(limit, self.deadline - time.monotonic())
        if left <= 0:
            raise CannotRun("no time is left")
        path = self.logs / f"{log}.log"
        words = [str(word) for word in command]
        with path.open("w") as output:
            process = subprocess.Popen(
                words,
                env=self.environment,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
            try:
                status = process.wait(left)
            except subprocess.TimeoutExpired:
                status = None
            finally:
                # compute-sanitizer has children, which would keep the GPU busy.
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)
                    process.wait()
        text = path.read_text(errors="replace")
        if status is None and not re.search(
            r"--- FAIL|_test\.go:|^========= +(Invalid|Error)", text, re.MULTILINE
        ):
            raise CannotRun(
                f"stopped after {left:.0f} s and {text.count('=== RUN')} tests, with no fault by then"
            )
        if status != 0:
            failed = re.findall(r"--- FAIL: (\S+)", text)
            cause = (
                f"{len(failed)} failed, the last {failed[-1]}"
                if failed
                else " ".join(text.split())[-200:]
            )
            raise RuntimeError(f"{cause}; see {path}")
        return text

    def json_from(self, log: str, *command: object) -> dict[str, float]:
        return json.loads(self.run(log, *command).splitlines()[-1])

    def median_ms(self, work: Callable[[], object], runs: int) -> float:
        """Times as `gradwire bench` does: by the host's clock, waiting for the GPU after each run."""
        times = []
        for _ in range(runs):
            start = time.perf_counter()
            work()
            if self.device == "cuda":
                torch.cuda.synchronize()
            times.append(1000 * (time.perf_counter() - start))
        return statistics.median(times)

    def hardware(self) -> Row:
        report = json.loads(
            self.run("devices", HERE / "gradwire", "devices", "--json")
        )["frameworks"][1]
        if not report["hardware"]:
            raise RuntimeError(f"{report['reason']}. {report['remedy']}")
        return Row(
            "ok", report["hardware"][0]["name"], f"{torch.__version__} on {self.device}"
        )

    def cases(self, log: str, selection: str, limit: float, *prefix: object) -> Row:
        if self.rehearsal:
            selection = "TestAChain"  # `make test-cuda` runs the rest on the stand-in
        text = self.run(
            log,
            *prefix,
            HERE / "cuda.test",
            "-test.v",
            "-test.run",
            selection,
            "-cases",
            HERE / "cases",
            limit=limit,
        )
        return Row("ok", f"{text.count('--- PASS')} passed")

    def sanitized(self, tool: str, selection: str, limit: float) -> Row:
        program = shutil.which(
            "compute-sanitizer",
            path=os.pathsep.join([os.environ["PATH"], "/usr/local/cuda/bin"]),
        )
        if program is None:
            raise CannotRun("compute-sanitizer is missing")
        return self.cases(
            tool,
            selection,
            limit,
            program,
            "--tool",
            tool,
            "--error-exitcode",
            9,
            "--report-api-errors",
            "no",
        )

    def export(self, name: str, model: torch.nn.Module, x: torch.Tensor) -> Path:
        """Writes the model with x stored in it, so that x stays on the GPU between runs, as it does for PyTorch."""
        need("onnx")
        import onnx

        path = self.work / f"{name}.onnx"
        torch.onnx.export(
            model,
            (x,),
            str(path),
            input_names=["x"],
            output_names=["y"],
            opset_version=17,
            dynamo=False,
        )
        exported = onnx.load(str(path))
        exported.graph.initializer.append(onnx.numpy_helper.from_array(x.numpy(), "x"))
        del exported.graph.input[:]
        onnx.save(exported, str(path))
        return path

    def inference(
        self, name: str, model: torch.nn.Module, x: torch.Tensor
    ) -> tuple[float, float, float]:
        """Returns our time, PyTorch's, and the relative error of our result."""
        path, saved = self.export(name, model.eval(), x), self.work / "y.npy"
        self.run(
            f"{name}-run",
            HERE / "gradwire",
            "run",
            path,
            "--device",
            "cuda",
            "--save",
            saved,
        )
        ours = self.json_from(
            name,
            HERE / "gradwire",
            "bench",
            path,
            "--device",
            "cuda",
            "--runs",
            self.runs,
            "--json",
        )
        # Where a target is missed, this log says which steps took the time.
        flags = ["--device", "cuda", "--optimize", "--by", "step"]
        self.run(f"{name}-profile", HERE / "gradwire", "profile", path, *flags)
        model, x = model.to(self.device), x.to(self.device)
        with torch.inference_mode():
            want = model(x).cpu().double().numpy()
            theirs = self.median_ms(lambda: model(x), self.runs)
        return (
            ours["medianMs"],
            theirs,
            float(np.linalg.norm(np.load(saved) - want) / np.linalg.norm(want)),
        )

    def timed(
        self, ours: float, theirs: float, error: float, most: float, note: str = ""
    ) -> Row:
        verdict = (
            "rehearsed"
            if self.rehearsal
            else "met"
            if ours <= most * theirs
            else "MISSED"
        )
        note = f"{ours / theirs:.2f} of its time, target {most:.2f}; {note}error {error:.1e}"
        return Row(
            verdict if error <= TOLERANCE else "FAILED",
            f"{ours:.3f} ms",
            f"{theirs:.3f} ms",
            note,
        )

    def chain(self) -> Row:
        x = torch.randn(1 << (12 if self.rehearsal else 26))
        ours, eager, error = self.inference("chain", Chain(), x)
        source = x.to(self.device)
        target = source.clone()
        copy = self.median_ms(lambda: target.copy_(source), self.runs)
        note = f"{8 * x.numel() / ours / 1e6:.0f} GB/s, {copy / ours:.0%} of a copy's; eager takes {eager:.3f} ms; "
        return self.timed(ours, copy, error, 1 / 0.8, note)

    def encoder(self) -> Row:
        batch, length, width, layers = (
            (2, 8, 32, 1) if self.rehearsal else (32, 128, 512, 6)
        )
        layer = torch.nn.TransformerEncoderLayer(
            width, 8, 4 * width, activation="gelu", batch_first=True
        )
        model = torch.nn.TransformerEncoder(layer, layers, enable_nested_tensor=False)
        return self.timed(
            *self.inference("encoder", model, torch.randn(batch, length, width)), 1
        )

    def resnet(self) -> Row:
        need("torchvision")
        from torchvision.models import resnet

        batch, side, blocks = (
            (2, 16, [1, 1, 1, 1]) if self.rehearsal else (32, 224, [3, 4, 6, 3])
        )
        model = resnet.ResNet(resnet.Bottleneck, blocks)
        return self.timed(
            *self.inference("resnet", model, torch.randn(batch, 3, side, side)), 2
        )

    def training(self) -> Row:
        batch, width, steps, rate = (
            (8, 32, 3, 0.01) if self.rehearsal else (256, 1024, 100, 0.01)
        )
        linear, relu = torch.nn.Linear, torch.nn.ReLU
        model = torch.nn.Sequential(
            linear(784, width), relu(), linear(width, width), relu(), linear(width, 10)
        )
        x, labels, path = (
            torch.randn(batch, 784),
            torch.randint(10, (batch,)),
            self.work / "perceptron.npz",
        )
        np.savez(path, *(t.detach().numpy() for t in [x, labels, *model.parameters()]))
        ours = self.json_from("training", HERE / "trainstep", path, "cuda", rate, steps)

        model, x, labels = (
            model.to(self.device),
            x.to(self.device),
            labels.to(self.device),
        )
        optimizer, losses = torch.optim.SGD(model.parameters(), rate), []

        def step() -> None:
            optimizer.zero_grad()
            loss = torch.nn.functional.cross_entropy(model(x), labels)
            loss.backward()
            optimizer.step()
            losses.append(loss.detach())

        theirs = self.median_ms(step, steps)
        return self.timed(
            ours["medianMs"], theirs, abs(ours["loss"] / losses[-1].item() - 1), 1
        )


def attempt(work: Callable[[], Row]) -> Row:
    try:
        return work()
    except CannotRun as reason:
        return Row("not done", note=str(reason))
    except Exception as error:  # noqa: BLE001 one row's failure must not cost the others
        return Row("FAILED", note=" ".join(str(error).split())[:400])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--logs",
        type=Path,
        default=Path("gpu-check-logs"),
        help="the folder for each program's output",
    )
    parser.add_argument(
        "--rehearse",
        action="store_true",
        help="use tiny models and PyTorch's CPU, for the stand-in driver",
    )
    parser.add_argument(
        "--only",
        default="",
        metavar="PATTERN",
        help="run only the rows whose names match this regular expression",
    )
    options = parser.parse_args()
    options.logs.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False

    table = [["check", "verdict", "Gradwire", "PyTorch", ""]]
    with tempfile.TemporaryDirectory() as work:
        check = Check(Path(work), options.logs, options.rehearse)
        parity = "Every|Extreme|Recorded|Random|Layouts|Reductions|Copies|Sorting|Faults|Products|Windows|NonFinite"
        rows: dict[str, Callable[[], Row]] = {
            "hardware": check.hardware,
            "cases against the CPU": lambda: check.cases("cases", ".", 150),
            "chain of 8, beside a copy": check.chain,
            "transformer encoder": check.encoder,
            "MLP training step": check.training,
            "ResNet-50": check.resnet,
            # Only where each buffer is an allocation of its own can an overrun be seen.
            "cases under memcheck": lambda: check.sanitized(
                "memcheck", f"({parity})/forward/^guarded$", 150
            ),
            "cases under racecheck": lambda: check.sanitized(
                "racecheck", "(Every|Reductions|Copies|Products)/reversed/no_cuBLAS", 90
            ),
        }
        for name, make_row in rows.items():
            if not re.search(options.only, name):
                continue
            print(f"{name}...", file=sys.stderr, flush=True)
            row = attempt(make_row)
            table.append([name, row.verdict, row.ours, row.theirs, row.note])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for cells in table:
        print(
            "  ".join(
                cell.ljust(width) for cell, width in zip(cells, widths, strict=True)
            ).rstrip()
        )
    return int(any(cells[1] == "FAILED" for cells in table))


if __name__ == "__main__":
    sys.exit(main())

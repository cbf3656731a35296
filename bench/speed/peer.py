"""Runs ONNX Runtime or PyTorch for the Go program beside it, which gives a command a line.

Each answer is a line of numbers. PyTorch is slow to load, so only the rows that need it do.
"""

import logging
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnxruntime

THREADS = 2


def peak_bytes() -> int:
    status = Path("/proc/self/status")
    # On Linux, getrusage would count the peak of the parent too.
    if status.exists():
        return int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def wait_until_idle() -> None:
    """The peers' threads spin after a run, and would take a core from Gradwire."""
    for _ in range(200):
        before = time.process_time()
        time.sleep(0.01)
        if time.process_time() - before < 0.001:
            return


class Peer:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.run: Callable[[], dict[str, np.ndarray]] = dict
        self.bare = peak_bytes()

    def make(self, name: str) -> list[float]:
        import workloads

        # The model gets its name last, so that a half-made one is never found.
        draft = self.folder / f"{name}.draft"
        workloads.save(name, draft, self.folder / f"{name}.inputs.npz")
        draft.replace(self.folder / f"{name}.onnx")
        return []

    def pytorch(self, name: str) -> list[float]:
        import torch
        import workloads

        torch.set_num_threads(THREADS)
        self.run = workloads.pytorch_run(name)
        return []

    def onnxruntime(self, name: str) -> list[float]:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = THREADS
        session = onnxruntime.InferenceSession(
            self.folder / f"{name}.onnx", options, ["CPUExecutionProvider"]
        )
        with np.load(self.folder / f"{name}.inputs.npz") as arrays:
            inputs = dict(arrays)
        self.run = lambda: {"y": session.run(["y"], inputs)[0]}
        return []

    def save(self, path: str) -> list[float]:
        np.savez(path, allow_pickle=False, **self.run())
        return []

    def time(self, runs: str) -> list[float]:
        """The seconds of each run, after one that warms the caches."""
        seconds = []
        for _ in range(1 + int(runs)):
            start = time.perf_counter()
            self.run()
            seconds.append(time.perf_counter() - start)
        return seconds[1:]

    def peak(self, _: str) -> list[float]:
        """The most memory held so far, less what Python and the libraries take."""
        return [peak_bytes() - self.bare]


def main() -> None:
    logging.disable(logging.WARNING)
    onnxruntime.set_default_logger_severity(4)
    peer = Peer(Path(sys.argv[1]))
    for line in sys.stdin:
        command, _, argument = line.rstrip("\n").partition(" ")
        answer = getattr(peer, command)(argument)
        wait_until_idle()
        print(*answer, flush=True)


if __name__ == "__main__":
    main()

"""Opens captured faults in Gradwire. Run it with scripts/peers-python python/test_capture.py."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gradwire_capture import Capture, capture


class Classifier(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.features = torch.nn.Sequential(
            torch.nn.Conv2d(1, 2, 3),
            torch.nn.BatchNorm2d(2),
            torch.nn.ReLU(inplace=True),
            torch.nn.Flatten(),
            torch.nn.Linear(8, 3),
        )

    def forward(self, image: torch.Tensor, *, scale: torch.Tensor) -> torch.Tensor:
        return (self.features(image) * scale).softmax(-1).log().mean()


class CaptureTest(unittest.TestCase):
    folder: Path
    files: Capture
    program: str

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.program = os.environ.get("GRADWIRE") or str(cls.folder / "gradwire")
        if not Path(cls.program).exists():
            build = ["go", "build", "-tags", "nogui", "-o", cls.program, "."]
            subprocess.run(build, cwd=Path(__file__).parent.parent, check=True)
        torch.manual_seed(0)
        cls.files = capture(
            Classifier().eval(),
            torch.randn(2, 1, 4, 4),
            cls.folder / "a fault",
            {"scale": torch.tensor(2000.0)},
        )

    def gradwire(self, command: str, *flags: str | Path, script: str = "") -> list[Any]:
        arguments = [command, self.files.model, "--inputs", self.files.inputs, *flags]
        done = subprocess.run(
            [self.program, *map(str, arguments), "--json"],
            input=script,
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertNotIn("is not compared", done.stderr)
        self.assertTrue(done.stdout, done.stderr)
        return [json.loads(line) for line in done.stdout.splitlines()]

    def test_every_activation_is_matched_and_agrees(self) -> None:
        (report,) = self.gradwire("compare", "--against", self.files.activations)
        self.assertIsNone(report["first"])
        compared = {node["id"] for node in report["nodes"]}
        self.assertLessEqual({"conv2d", "relu", "linear", "softmax", "log"}, compared)

    def test_a_changed_activation_is_named(self) -> None:
        arrays = dict(np.load(self.files.activations))
        arrays["linear"] += 1
        np.savez(self.folder / "changed.npz", **arrays)
        (report,) = self.gradwire("compare", "--against", self.folder / "changed.npz")
        self.assertEqual(report["first"], "linear")

    def test_the_debugger_stops_at_the_fault(self) -> None:
        answers = self.gradwire("debug", script="break nan\ncontinue\n")
        self.assertEqual(answers[1]["stopped"], "log")


if __name__ == "__main__":
    unittest.main()

"""Writes buffers-*.onnx and buffers.npz: scripts/peers-python train/testdata/buffers.py"""

from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

HERE = Path(__file__).parent
STEPS = 5


class Model(nn.Module):
    """Has each kind of tensor that an exporter marks, folds or joins."""

    mean: Tensor
    spread: Tensor
    table: Tensor
    offset: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.randn(4))
        self.register_buffer("spread", torch.rand(4) + 1, persistent=False)
        self.register_buffer("table", torch.randn(6, 6))  # folded into its transpose
        self.register_buffer("offset", torch.zeros(6))  # equal to the norms' biases
        self.attribute = torch.randn(6)
        self.gain = nn.Parameter(torch.tensor(0.5))  # equal to a literal
        self.first = nn.Linear(4, 6)
        self.batch = nn.BatchNorm1d(6)
        self.norm1, self.norm2 = nn.LayerNorm(6), nn.LayerNorm(6)
        self.left, self.right = nn.Linear(6, 6), nn.Linear(6, 6)
        self.right.weight = self.left.weight  # really one parameter

    def forward(self, x: Tensor, y: Tensor) -> Tensor:
        h = self.batch(self.first((x - self.mean) / self.spread).tanh())
        h = self.norm1(h @ self.table.T + self.attribute) + self.offset
        h = self.right(self.norm2(self.left(self.norm1(h)).tanh()))
        miss = (h * self.gain + 0.5).sin() - y
        result: Tensor = (miss * miss).mean()
        return result


def export(model: Model, x: Tensor, y: Tensor, name: str, dynamo: bool) -> None:
    path = HERE / f"buffers-{name}.onnx"
    torch.onnx.export(
        model,
        (x, y),
        path,
        input_names=["x", "y"],
        output_names=["loss"],
        dynamo=dynamo,
        external_data=False,
    )
    # A stack trace holds the paths of the machine that ran this.
    exported = onnx.load(path)
    for node in exported.graph.node:
        kept = [p for p in node.metadata_props if not p.key.endswith("stack_trace")]
        del node.metadata_props[:]
        node.metadata_props.extend(kept)
    onnx.save(exported, path)


def losses(model: Model, x: Tensor, y: Tensor) -> list[float]:
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
    found = []
    for _ in range(STEPS):
        optimizer.zero_grad()
        loss = model(x, y)
        loss.backward()
        optimizer.step()
        found.append(loss.item())
    return found


def fresh() -> Model:
    torch.manual_seed(0)
    return Model().eval()


def main() -> None:
    torch.manual_seed(1)
    x, y = torch.randn(8, 4), torch.randn(8, 6)
    export(fresh(), x, y, "dynamo", dynamo=True)
    export(fresh(), x, y, "torchscript", dynamo=False)
    # The TorchScript exporter does not tell a scalar parameter from a literal.
    fixed = fresh()
    fixed.gain.requires_grad = False
    np.savez(
        HERE / "buffers.npz",
        x=x.numpy(),
        y=y.numpy(),
        dynamo=losses(fresh(), x, y),
        torchscript=losses(fixed, x, y),
    )


if __name__ == "__main__":
    main()

"""Records training in half types with float32 copies: scripts/peers-python train/testdata/halves.py"""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

STEPS, BATCH = 60, 8


def trajectory(dtype: torch.dtype, start: dict[str, Tensor]) -> Tensor:
    """Gives a row for each step: the loss scale after it, and the float32 copies."""
    copies = [start[name].to(dtype).float().requires_grad_() for name in "wv"]
    optimizer = torch.optim.Adam(copies, lr=0.002)
    scaler = torch.amp.GradScaler(
        "cpu", init_scale=2.0**15, enabled=dtype == torch.float16
    )
    batches = list(zip(*(start[name].to(dtype).split(BATCH) for name in "xy")))
    rows = []
    for step in range(STEPS):
        x, y = batches[step % len(batches)]
        w, v = (copy.to(dtype) for copy in copies)
        miss = (torch.tanh(x @ w) @ v).float() - y.float()
        loss = (miss.square().sum() / len(x)).to(dtype)
        optimizer.zero_grad()
        scaler.scale(loss.float()).backward()
        scaler.step(optimizer)
        scaler.update()
        scale = torch.tensor([scaler.get_scale()])
        rows.append(torch.cat([scale, *(copy.detach().flatten() for copy in copies)]))
    return torch.stack(rows)


def main() -> None:
    folder = Path(__file__).parent
    recorded = np.load(folder / "pytorch.npz")
    start = {name: torch.from_numpy(recorded[name]) for name in "xywv"}
    start["y"] = 8 * start["y"]
    runs = {
        name: trajectory(getattr(torch, name), start).numpy()
        for name in ("float16", "bfloat16")
    }
    np.savez_compressed(folder / "halves.npz", y=start["y"].numpy(), **runs)


if __name__ == "__main__":
    main()

"""Records what PyTorch does, for the tests of package train: scripts/peers-python train/testdata/record.py"""

import json
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

Settings = dict[str, float | str | bool]

STEPS, ROWS, BATCH = 100, 22, 8
CASES: list[Settings] = [
    {"optimizer": "sgd"},
    {"optimizer": "sgd", "lr": 0.02, "momentum": 0.9},
    {
        "optimizer": "sgd",
        "lr": 0.02,
        "momentum": 0.9,
        "nesterov": True,
        "weightDecay": 0.05,
    },
    {"optimizer": "sgd", "lr": 0.1, "clipNorm": 0.5, "decayEvery": 5, "decayBy": 0.5},
    {
        "optimizer": "sgd",
        "lr": 0.1,
        "clipValue": 0.2,
        "projection": "box",
        "bound": 0.6,
    },
    {"optimizer": "sgd", "lr": 0.05, "projection": "ball", "bound": 0.9},
    {"optimizer": "sgd", "lr": 0.05, "projection": "nonnegative"},
    {"optimizer": "adam"},
    {"optimizer": "adam", "lr": 0.02, "weightDecay": 0.1},
    {"optimizer": "amsgrad", "lr": 0.02},
    {"optimizer": "adam", "lr": 0.01, "beta1": 0.8, "beta2": 0.9},
    {"optimizer": "amsgrad", "lr": 0.01, "beta1": 0.8, "beta2": 0.9},
]


def optimizer_for(case: Settings, parameters: list[Tensor]) -> torch.optim.Optimizer:
    """Passes only what the case gives, so that the defaults are PyTorch's own."""
    names = {
        "lr": "lr",
        "momentum": "momentum",
        "nesterov": "nesterov",
        "weightDecay": "weight_decay",
    }
    options: dict[str, object] = {
        names[name]: value for name, value in case.items() if name in names
    }
    if case["optimizer"] == "sgd":
        return torch.optim.SGD(parameters, **options)
    if "beta1" in case:
        options["betas"] = (case["beta1"], case["beta2"])
    return torch.optim.Adam(
        parameters, amsgrad=case["optimizer"] == "amsgrad", **options
    )


def trajectory(case: Settings, start: dict[str, Tensor]) -> Tensor:
    """Returns a row for each step: its loss, and then the parameters after it."""
    w, v = parameters = [start[name].clone().requires_grad_() for name in "wv"]
    optimizer = optimizer_for(case, parameters)
    schedule = torch.optim.lr_scheduler.StepLR(
        optimizer, case.get("decayEvery", STEPS), case.get("decayBy", 0.1)
    )
    bound = float(case.get("bound", 1))
    rows: list[Tensor] = []
    while len(rows) < STEPS:
        for x, y in zip(start["x"].split(BATCH), start["y"].split(BATCH), strict=True):
            optimizer.zero_grad()
            loss = nn.functional.mse_loss(torch.tanh(x @ w) @ v, y)
            loss.backward()
            if "clipValue" in case:
                nn.utils.clip_grad_value_(parameters, case["clipValue"])
            if "clipNorm" in case:
                nn.utils.clip_grad_norm_(parameters, case["clipNorm"])
            optimizer.step()
            for p in (p.data for p in parameters):
                match case.get("projection"):
                    case "box":
                        p.clamp_(-bound, bound)
                    case "ball":
                        p.mul_(bound / p.norm().clamp(min=bound))
                    case "nonnegative":
                        p.relu_()
            rows.append(torch.cat([loss.reshape(1), w.flatten(), v.flatten()]).detach())
        schedule.step()
    return torch.stack(rows[:STEPS])


def layers() -> dict[str, Tensor]:
    """Returns for each layer its input, its parameters as Gradwire lays them out, and its result."""
    arrays: dict[str, Tensor] = {}

    def record(name: str, x: Tensor, y: Tensor, **parameters: Tensor) -> None:
        arrays.update(
            {
                f"{name}/{part}": value
                for part, value in {"x": x, "y": y, **parameters}.items()
            }
        )

    images, sequences = torch.randn(2, 2, 5, 5), torch.randn(2, 3, 4)
    dense, conv = nn.Linear(50, 3), nn.Conv2d(2, 3, 3, stride=2, padding=1)
    record(
        "dense",
        images,
        dense(images.flatten(1)).relu(),
        weights=dense.weight.T,
        bias=dense.bias,
    )
    record("conv2D", images, conv(images), weights=conv.weight, bias=conv.bias)
    record("maxPool", images, nn.functional.max_pool2d(images, 3, 2, 1))
    scale, bias, mean, variance = torch.rand(4, 2) + 0.5
    normalised = nn.functional.batch_norm(images, mean, variance, scale, bias)
    record(
        "batchNorm",
        images,
        normalised,
        scale=scale,
        bias=bias,
        mean=mean,
        variance=variance,
    )
    tokens, embedding = torch.tensor([[4, 0, 4], [1, 2, 3]]), nn.Embedding(5, 2)
    record("embedding", tokens, embedding(tokens), vectors=embedding.weight)

    attention = nn.MultiheadAttention(4, 2, bias=False, batch_first=True)
    query, key, value = attention.in_proj_weight.reshape(3, 2, 2, 4).transpose(2, 3)
    read = attention(
        sequences, sequences, sequences, attn_mask=torch.ones(3, 3).triu(1).bool()
    )[0]
    output = attention.out_proj.weight.T.reshape(2, 2, 4)
    record(
        "attention",
        sequences,
        read,
        queryWeights=query,
        keyWeights=key,
        valueWeights=value,
        outputWeights=output,
    )

    for name, kind in {"tanh": nn.RNN, "gru": nn.GRU, "lstm": nn.LSTM}.items():
        cell = kind(4, 2, batch_first=True)
        nn.init.zeros_(cell.bias_hh_l0)
        states = cell(sequences)[0]
        weights = {
            "inputWeights": cell.weight_ih_l0.T,
            "stateWeights": cell.weight_hh_l0.T,
            "bias": cell.bias_ih_l0,
        }
        record(name, sequences, states if name == "gru" else states[:, -1], **weights)
    return arrays


def main() -> None:
    torch.manual_seed(0)
    start = {"x": torch.randn(ROWS, 2), "w": torch.randn(2, 2), "v": torch.randn(2, 1)}
    start["y"] = 2 * torch.tanh(
        start["x"] @ torch.tensor([[1.0], [-0.5]])
    ) + 0.1 * torch.randn(ROWS, 1)
    arrays = (
        start | layers() | {json.dumps(case): trajectory(case, start) for case in CASES}
    )
    path = Path(__file__).with_name("pytorch.npz")
    np.savez_compressed(
        path,
        **{name: value.detach().contiguous().numpy() for name, value in arrays.items()},
    )


if __name__ == "__main__":
    main()

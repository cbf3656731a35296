"""Trains the CNN of the training benchmark, and prints its median step in milliseconds and its test accuracy."""

import gzip
import statistics
import sys
import time
from pathlib import Path

import torch
from torch import Tensor, nn

BATCH = 100


def read(folder: Path, name: str, header: int) -> Tensor:
    path = next(folder.glob(f"{name}*ubyte*"))
    data = (
        gzip.decompress(path.read_bytes())
        if path.suffix == ".gz"
        else path.read_bytes()
    )
    return torch.frombuffer(bytearray(data), dtype=torch.uint8, offset=header)


def rows(folder: Path, part: str) -> tuple[Tensor, Tensor]:
    images = read(folder, f"{part}-images", 16).reshape(-1, 1, 28, 28)
    return images / 255, read(folder, f"{part}-labels", 8).long()


def main(folder: Path, steps: int, threads: int) -> None:
    torch.set_num_threads(threads)
    torch.manual_seed(0)
    stages = [
        layer
        for inputs in (1, 32)
        for layer in (nn.Conv2d(inputs, 32, 5), nn.ReLU(), nn.MaxPool2d(2))
    ]
    net = nn.Sequential(*stages, nn.Flatten(), nn.Linear(32 * 4 * 4, 10))
    optimizer = torch.optim.Adam(net.parameters(), lr=0.001)
    images, labels = rows(folder, "train")
    times: list[float] = []
    while len(times) < steps:
        for batch in torch.randperm(len(labels)).split(BATCH)[: steps - len(times)]:
            began = time.perf_counter()
            optimizer.zero_grad()
            nn.functional.cross_entropy(net(images[batch]), labels[batch]).backward()
            optimizer.step()
            times.append(time.perf_counter() - began)
    images, labels = rows(folder, "t10k")
    with torch.no_grad():
        guesses = torch.cat([net(batch).argmax(1) for batch in images.split(BATCH)])
    print(statistics.median(times) * 1000, (guesses == labels).float().mean().item())


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))

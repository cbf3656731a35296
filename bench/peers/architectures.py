"""Tiny networks of many kinds, which between them use most of what PyTorch exports."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision import models
from torchvision.models.convnext import CNBlockConfig
from torchvision.models.efficientnet import FusedMBConvConfig, MBConvConfig
from torchvision.models.mobilenetv3 import InvertedResidualConfig

TOKENS = 11


def mobilenet() -> nn.Module:
    blocks = [
        InvertedResidualConfig(8, 3, 16, 8, True, "RE", 2, 1, 1),
        InvertedResidualConfig(8, 5, 24, 8, True, "HS", 1, 1, 1),
    ]
    return models.MobileNetV3(blocks, 16)


def efficientnet() -> nn.Module:
    blocks = [FusedMBConvConfig(2, 3, 1, 8, 8, 1), MBConvConfig(2, 5, 2, 8, 16, 2)]
    return models.EfficientNet(blocks, 0.1, last_channel=16)


def convnext() -> nn.Module:
    return models.ConvNeXt([CNBlockConfig(8, 16, 1), CNBlockConfig(16, None, 1)])


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.top = nn.Sequential(
            nn.Conv2d(3, 4, 3, padding=1, padding_mode="reflect", bias=False),
            nn.InstanceNorm2d(4, affine=True),
            nn.LeakyReLU(),
        )
        self.down = nn.Sequential(
            nn.MaxPool2d(2), nn.Conv2d(4, 4, 3, 1, 2, 2), nn.GroupNorm(2, 4), nn.SiLU()
        )
        self.up = nn.Sequential(
            nn.AvgPool2d(3, 2, 1),
            nn.ConvTranspose2d(4, 4, 3, 2, 1, output_padding=1, groups=2),
            nn.Upsample(scale_factor=2, mode="bilinear", align_corners=True),
        )

    def forward(self, x: Tensor) -> Tensor:
        top = self.top(x)
        down = self.down(top)
        nearest = functional.interpolate(down, scale_factor=2)
        return torch.cat([top, self.up(down), nearest], 1)


class Decoder(nn.Module):
    """One block with a causal mask and rotary embeddings."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Embedding(TOKENS, 16)
        self.project = nn.Sequential(nn.LayerNorm(16), nn.Linear(16, 48))
        self.head = nn.Sequential(nn.GELU("tanh"), nn.Linear(16, TOKENS))

    def forward(self, x: Tensor) -> Tensor:
        batch, steps = x.shape
        state = self.embed(x)
        heads = self.project(state).view(batch, steps, 3, 2, 8).permute(2, 0, 3, 1, 4)
        query, key, value = heads.unbind(0)
        speeds = 10000 ** -(torch.arange(0, 8, 2) / 8)
        angles = torch.outer(torch.arange(steps).float(), speeds).repeat(1, 2)

        def turn(part: Tensor) -> Tensor:
            first, second = part.chunk(2, -1)
            turned = torch.cat([-second, first], -1)
            return (part * angles.cos() + turned * angles.sin()).to(part.dtype)

        read = functional.scaled_dot_product_attention(
            turn(query), turn(key), value, is_causal=True
        )
        return self.head(state + read.transpose(1, 2).reshape(batch, steps, 16))


class Tagger(nn.Module):
    def __init__(self, cell: type[nn.LSTM | nn.GRU]) -> None:
        super().__init__()
        self.embed = nn.Embedding(TOKENS, 6)
        self.layers = cell(6, 5, 2, batch_first=True, bidirectional=True)

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(self.embed(x))[0].log_softmax(-1)


class Recommender(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        modes = "sum", "mean", "max"
        self.bags = nn.ModuleList(nn.EmbeddingBag(TOKENS, 4, mode=m) for m in modes)

    def forward(self, x: Tensor) -> Tensor:
        features = torch.stack([bag(x) for bag in self.bags], 1)
        return torch.bmm(features, features.transpose(1, 2))[:, [1, 2, 2], [0, 0, 1]]


class Warp(nn.Module):
    """A spatial transformer, with each way of sampling."""

    def __init__(self) -> None:
        super().__init__()
        self.locate = nn.Linear(3, 6)

    def forward(self, x: Tensor) -> Tensor:
        theta = self.locate(x.mean((2, 3))).view(-1, 2, 3) + torch.eye(2, 3)
        grid = functional.affine_grid(theta, list(x.shape), align_corners=False)
        ways = (
            ("bilinear", "zeros", False),
            ("bilinear", "reflection", True),
            ("nearest", "border", False),
            ("bicubic", "reflection", False),
        )
        return torch.cat([functional.grid_sample(x, grid, *way) for way in ways], 1)


class Experts(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.gate = nn.Linear(6, 4)
        self.experts = nn.Parameter(torch.randn(4, 6, 6))

    def forward(self, x: Tensor) -> Tensor:
        scores = self.gate(x)
        best, chosen = scores.topk(2, -1)
        shares = torch.zeros_like(scores).scatter(-1, chosen, best.softmax(-1))
        mixed = torch.einsum("bte,eio,bti->bto", shares, self.experts, x)
        return functional.normalize(mixed, dim=-1).cumsum(1)


def images(batch: int) -> Tensor:
    return torch.randn(batch, 3, 16, 16)


def tokens(batch: int) -> Tensor:
    return torch.randint(TOKENS, (batch, 7))


# Each network, and what makes a batch of its inputs.
ARCHITECTURES: dict[str, tuple[Callable[[], nn.Module], Callable[[int], Tensor]]] = {
    "MobileNetV3": (mobilenet, images),
    "EfficientNet": (efficientnet, images),
    "ConvNeXt": (convnext, images),
    "ViT": (lambda: models.VisionTransformer(16, 4, 1, 2, 16, 32), images),
    "Swin": (lambda: models.SwinTransformer([2, 2], 8, [2], [2], [4, 4]), images),
    "U-Net": (UNet, images),
    "decoder": (Decoder, tokens),
    "LSTM tagger": (lambda: Tagger(nn.LSTM), tokens),
    "GRU tagger": (lambda: Tagger(nn.GRU), tokens),
    "recommender": (Recommender, tokens),
    "warp": (Warp, images),
    "experts": (Experts, lambda batch: torch.randn(batch, 5, 6)),
}

# The dynamo exporter of PyTorch 2.10 cannot write an EmbeddingBag.
TORCHSCRIPT_ONLY = {"recommender"}

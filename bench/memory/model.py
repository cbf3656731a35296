"""Writes a float16 language model with random weights, as one ONNX file: python model.py PATH WIDTH LAYERS."""

import sys

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

VOCABULARY, HEAD = 16000, 64
GRAPH_TAG = b"\x3a"


class Builder:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[bytes] = []
        self.random = np.random.default_rng(0)

    def stored(self, name: str, value: np.ndarray) -> str:
        self.weights.append(
            onnx.GraphProto(
                initializer=[numpy_helper.from_array(value, name)]
            ).SerializeToString()
        )
        return name

    def weight(self, name: str, *shape: int, mean: float = 0) -> str:
        return self.stored(
            name,
            (mean + 0.02 * self.random.standard_normal(shape, np.float32)).astype(
                np.float16
            ),
        )

    def op(
        self, kind: str, scope: str, *inputs: str, **attributes: int | list[int]
    ) -> str:
        name = f"/{scope}/{kind}_{len(self.nodes)}"
        self.nodes.append(
            helper.make_node(kind, inputs, [name + "_output"], name, **attributes)
        )
        return name + "_output"

    def linear(self, scope: str, x: str, inputs: int, outputs: int) -> str:
        product = self.op(
            "MatMul", scope, x, self.weight(scope + ".weight", inputs, outputs)
        )
        return self.op("Add", scope, product, self.weight(scope + ".bias", outputs))

    def norm(self, scope: str, x: str, width: int) -> str:
        return self.op(
            "LayerNormalization",
            scope,
            x,
            self.weight(scope + ".weight", width, mean=1),
            self.weight(scope + ".bias", width),
        )

    def attention(self, scope: str, x: str, width: int) -> str:
        def heads(name: str, order: list[int]) -> str:
            split = self.op(
                "Reshape",
                scope,
                self.linear(f"{scope}/{name}", x, width, width),
                "heads",
            )
            return self.op("Transpose", scope, split, perm=order)

        scores = self.op(
            "MatMul", scope, heads("query", [0, 2, 1, 3]), heads("key", [0, 2, 3, 1])
        )
        scores = self.op("Add", scope, self.op("Mul", scope, scores, "scale"), "mask")
        mixed = self.op(
            "MatMul",
            scope,
            self.op("Softmax", scope, scores),
            heads("value", [0, 2, 1, 3]),
        )
        joined = self.op(
            "Reshape",
            scope,
            self.op("Transpose", scope, mixed, perm=[0, 2, 1, 3]),
            "joined",
        )
        return self.linear(scope + "/out", joined, width, width)


def language_model(width: int, layers: int, tokens: int = 16) -> list[bytes]:
    """Returns the file in pieces, since onnx.save would hold several copies of the weights."""
    b = Builder()
    b.stored("heads", np.array([0, 0, width // HEAD, HEAD]))
    b.stored("joined", np.array([0, 0, width]))
    b.stored("scale", np.array(HEAD**-0.5, np.float16))
    b.stored("mask", np.triu(np.full((tokens, tokens), -np.inf, np.float16), 1))
    x = b.op("Gather", "embed", b.weight("embed.weight", VOCABULARY, width), "tokens")
    for i in range(layers):
        scope = f"block{i}"
        x = b.op(
            "Add",
            scope,
            x,
            b.attention(
                scope + "/attention", b.norm(scope + "/norm1", x, width), width
            ),
        )
        hidden = b.op(
            "Gelu",
            scope,
            b.linear(
                scope + "/up", b.norm(scope + "/norm2", x, width), width, 4 * width
            ),
        )
        x = b.op("Add", scope, x, b.linear(scope + "/down", hidden, 4 * width, width))
    b.nodes.append(
        helper.make_node(
            "MatMul",
            [b.norm("norm", x, width), b.weight("head.weight", width, VOCABULARY)],
            ["logits"],
        )
    )
    inputs = [helper.make_tensor_value_info("tokens", TensorProto.INT64, [1, tokens])]
    outputs = [
        helper.make_tensor_value_info(
            "logits", TensorProto.FLOAT16, [1, tokens, VOCABULARY]
        )
    ]
    graph = [
        helper.make_graph(
            b.nodes, "language model", inputs, outputs
        ).SerializeToString(),
        *b.weights,
    ]
    start = onnx.ModelProto(
        ir_version=9, opset_import=[helper.make_opsetid("", 20)]
    ).SerializeToString()
    return [start, GRAPH_TAG, varint(sum(map(len, graph))), *graph]


def varint(n: int) -> bytes:
    return bytes([n]) if n < 128 else bytes([n % 128 + 128]) + varint(n // 128)


if __name__ == "__main__":
    with open(sys.argv[1], "wb") as file:
        file.writelines(language_model(int(sys.argv[2]), int(sys.argv[3])))

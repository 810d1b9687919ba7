"""Builds an int8 ONNX graph from the weights of a DeBERTa-v3 sequence classifier, with no PyTorch.

The word embeddings stay outside the graph: they are half of the weights and mostly unused, so the runner
maps them from disk.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from gate.models.graph import Array, Graph

Weights = Callable[[str], Array]

INPUTS: dict[str, type] = {
    "embeddings": np.float32,  # batch, tokens, width
    "padding": np.float32,  # batch, 1, 1, tokens: 0, or a large negative number
    "buckets": np.int64,  # the relative-position buckets that this length uses
    "relative": np.int64,  # 1, 1, tokens, tokens: each pair's place in `buckets`
}


def build(weights: Weights, config: dict[str, Any]) -> bytes:
    """A graph that gives `logits`, and the hidden states `middle`, `late` and (first token only) `last`."""
    builder = _Builder(weights, config)
    graph, layers = builder.graph, config["num_hidden_layers"]
    hidden = [builder.norm("embeddings", "deberta.embeddings.LayerNorm")]
    for layer in range(layers):
        # The classifier reads only the first token, so the last layer computes only that one.
        hidden.append(builder.layer(hidden[-1], f"deberta.encoder.layer.{layer}", layer == layers - 1))
    logits = builder.exact(graph.op("Gelu", builder.exact(hidden[-1], "pooler.dense")), "classifier")
    return graph.serialize(
        INPUTS, {"logits": logits, "last": hidden[-1], "late": hidden[-2], "middle": hidden[-4]}
    )


class _Builder:
    def __init__(self, weights: Weights, config: dict[str, Any]) -> None:
        self.graph = Graph()
        self.weights = weights
        self.heads: int = config["num_attention_heads"]
        self.size: int = config["hidden_size"] // self.heads
        self.epsilon: float = config["layer_norm_eps"]
        table = weights("deberta.encoder.rel_embeddings.weight")
        table = (table - table.mean(-1, keepdims=True)) / np.sqrt(table.var(-1, keepdims=True) + self.epsilon)
        gain, shift = self._pair("deberta.encoder.LayerNorm")
        self.positions = table * gain + shift
        batch = self.graph.op("Shape", "embeddings", end=1)
        shape = self.graph.op("Concat", batch, np.array([self.heads, 1, 1], np.int64), axis=0)
        self.relative = self.graph.op("Expand", "relative", shape)
        self.mirrored = self.graph.op("Transpose", self.relative, perm=[0, 1, 3, 2])

    def norm(self, tensor: str, name: str) -> str:
        return self.graph.op("LayerNormalization", tensor, *self._pair(name), epsilon=self.epsilon)

    def exact(self, tensor: str, name: str) -> str:
        weight, bias = self._pair(name)
        return self.graph.op("Add", self.graph.op("MatMul", tensor, np.ascontiguousarray(weight.T)), bias)

    def layer(self, hidden: str, name: str, first_token_only: bool) -> str:
        op = self.graph.op
        attended = self._attention(hidden, f"{name}.attention.self")
        if first_token_only:
            start, end, axis = (np.array([bound], np.int64) for bound in (0, 1, 1))
            attended, hidden = op("Slice", attended, start, end, axis), op("Slice", hidden, start, end, axis)
        mixed = op("Add", self._dense(attended, f"{name}.attention.output.dense"), hidden)
        hidden = self.norm(mixed, f"{name}.attention.output.LayerNorm")
        wide = op("Gelu", self._dense(hidden, f"{name}.intermediate.dense"))
        return self.norm(
            op("Add", self._dense(wide, f"{name}.output.dense"), hidden), f"{name}.output.LayerNorm"
        )

    def _attention(self, hidden: str, name: str) -> str:
        """Content to content, content to position, and position to content."""
        graph, op = self.graph, self.graph.op
        scale = np.float32((3 * self.size) ** -0.5)
        to_query = tuple(part * scale for part in self._pair(f"{name}.query_proj"))
        to_key, to_value = self._pair(f"{name}.key_proj"), self._pair(f"{name}.value_proj")
        quantized = graph.quantize(hidden)
        query, key, value = (
            op(
                "Transpose",
                graph.reshape(graph.linear(quantized, *pair), 0, 0, self.heads, self.size),
                perm=[0, 2, 1, 3],
            )
            for pair in (to_query, to_key, to_value)
        )

        def against_positions(content: str, projection: tuple[Array, ...], places: str) -> str:
            table = (self.positions @ projection[0].T + projection[1]).reshape(-1, self.heads, self.size)
            used = op("Gather", np.ascontiguousarray(table.transpose(1, 0, 2)), "buckets", axis=1)
            return op(
                "GatherElements",
                op("FusedMatMul", content, used, transB=1, domain="com.microsoft"),
                places,
                axis=3,
            )

        scores = op("FusedMatMul", query, key, transB=1, domain="com.microsoft")
        scores = op("Add", scores, against_positions(query, to_key, self.relative))
        scores = op(
            "Add", scores, op("Transpose", against_positions(key, to_query, self.mirrored), perm=[0, 1, 3, 2])
        )
        context = op("MatMul", op("Softmax", op("Add", scores, "padding"), axis=-1), value)
        return graph.reshape(op("Transpose", context, perm=[0, 2, 1, 3]), 0, 0, -1)

    def _dense(self, tensor: str, name: str) -> str:
        return self.graph.linear(self.graph.quantize(tensor), *self._pair(name))

    def _pair(self, name: str) -> tuple[Array, Array]:
        return self.weights(f"{name}.weight"), self.weights(f"{name}.bias")

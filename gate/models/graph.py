"""A small builder for ONNX graphs with int8 matrix products."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Array = NDArray[Any]

# Processors without VNNI add pairs of byte products in 16 bits, which overflow with full-range weights.
_WEIGHT_RANGE = 63


class Graph:
    """Collects nodes. A tensor is known by its name, and an array stands for a constant."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: str | Array, **attributes: Any) -> str:
        """Adds a node and returns its output."""
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output = f"t{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def reshape(self, tensor: str, *shape: int) -> str:
        """A 0 keeps that dimension."""
        return self.op("Reshape", tensor, np.array(shape, np.int64))

    def quantize(self, tensor: str) -> tuple[str, str]:
        """Bytes and a scale for each token. One scale for a batch would let its rows affect each other."""
        largest = self.op("ReduceMax", self.op("Abs", tensor), np.array([-1], np.int64))
        scale = self.op(
            "Mul", self.op("Max", largest, np.array(1e-6, np.float32)), np.array(1 / 127, np.float32)
        )
        scaled = self.op("Mul", tensor, self.op("Reciprocal", scale))
        return self.op("QuantizeLinear", scaled, np.array(1, np.float32), np.array(128, np.uint8)), scale

    def linear(self, quantized: tuple[str, str], weight: Array, bias: Array) -> str:
        """`x @ weight.T + bias`, with the weights in int8 and a scale for each output."""
        column_scale = (np.maximum(np.abs(weight).max(axis=1), 1e-8) / _WEIGHT_RANGE).astype(np.float32)
        integers = np.ascontiguousarray(np.rint(weight.T / column_scale).astype(np.int8))
        one, zero = np.array(1, np.float32), np.array(128, np.uint8)
        product = self.op(
            "MatMulIntegerToFloat", quantized[0], integers, one, column_scale, zero, domain="com.microsoft"
        )
        return self.op("Add", self.op("Mul", product, quantized[1]), bias)

    def serialize(self, inputs: dict[str, type], outputs: dict[str, str]) -> bytes:
        """The finished model. `outputs` maps each public name to a float tensor."""
        named = [helper.make_node("Identity", [tensor], [name]) for name, tensor in outputs.items()]
        graph = helper.make_graph(
            self._nodes + named,
            "model",
            [
                helper.make_tensor_value_info(n, helper.np_dtype_to_tensor_dtype(np.dtype(t)), None)
                for n, t in inputs.items()
            ],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return bytes(helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString())

    def _constant(self, array: Array) -> str:
        self._constants.append(numpy_helper.from_array(array, f"c{len(self._constants)}"))
        return self._constants[-1].name

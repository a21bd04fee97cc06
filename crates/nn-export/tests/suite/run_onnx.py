"""Checks the ONNX files named on standard input, and prints ONNX Runtime's answers as JSON."""

import json
import sys
from typing import Any

import numpy as np
import onnx
import onnxruntime


def answer(path: str, columns: dict[str, list[Any]], width: int) -> list[list[Any]]:
    model = onnx.load(path)
    onnx.checker.check_model(model, full_check=True)
    assert model.ir_version <= 8
    assert {it.domain for it in model.opset_import} <= {"", "ai.onnx.ml"}

    session = onnxruntime.InferenceSession(path)
    assert {it.name: it.shape for it in session.get_inputs()} == {it: ["N", 1] for it in columns}
    assert session.get_outputs()[-1].shape == ["N", width]
    kinds = {"tensor(double)": np.float64, "tensor(string)": object}
    feed = {
        it.name: np.array(columns[it.name], kinds[it.type])[:, None] for it in session.get_inputs()
    }
    outputs = session.run(None, feed)
    for rows in (1, 7):
        few = session.run(None, {name: cells[:rows] for name, cells in feed.items()})
        np.testing.assert_allclose(few[-1], outputs[-1][:rows], rtol=1e-3, atol=1e-5)
    return np.hstack([it.astype(object) for it in outputs]).tolist()


json.dump([answer(**job) for job in json.load(sys.stdin)], sys.stdout)

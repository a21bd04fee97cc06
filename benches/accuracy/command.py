"""Runs nn: the release build, unless another is named."""

import json
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
NN = ROOT / "target/release/nn"
WORK = ROOT / "target/accuracy"


def nn(*arguments: object, binary: Path = NN) -> str:
    command = [str(part) for part in (binary, *arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def nn_json(*arguments: object, binary: Path = NN) -> dict[str, Any]:
    return json.loads(nn(*arguments, "--json", binary=binary))

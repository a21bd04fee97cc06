"""Writes the network of model.nn as emlearn's C, and prints the folder of emlearn's headers."""

from pathlib import Path

import emlearn
from emlearn.net import c_generate_net_loadable
from safetensors.numpy import load_file

tensors = load_file("model.nn")
weights, biases = (
    [tensors[f"member0.layer{layer}.{part}"] for layer in range(3)] for part in ("weights", "bias")
)
# This is the form that emlearn gives a regressor.
source = c_generate_net_loadable(["tanh", "tanh", "identity"], weights, biases, prefix="peer")
Path("peer.h").write_text(source)
print(emlearn.includedir)

"""scikit-learn's fits."""

import time
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from problems import Problem
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.neural_network import MLPRegressor

KINDS = ("adam", "lbfgs", "process")


@dataclass
class Fit:
    """The time taken, the training rows' mean squared error, and the test error."""

    seconds: float
    loss: float
    error: float


def estimator(kind: str, inputs: int, seed: int) -> Any:
    if kind == "process":
        return GaussianProcessRegressor(ConstantKernel() * RBF(np.ones(inputs)) + WhiteKernel())
    if kind == "adam":
        return MLPRegressor(random_state=seed)
    network = {"hidden_layer_sizes": (16, 16), "activation": "tanh", "random_state": seed}
    return MLPRegressor(**network, solver="lbfgs", alpha=0, tol=0, max_iter=5000, max_fun=50000)


def fit(kind: str, problem: Problem, seed: int) -> Fit:
    model = estimator(kind, problem.inputs.shape[1], seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        start = time.perf_counter()
        model.fit(problem.inputs, problem.targets.squeeze())
        seconds = time.perf_counter() - start
    loss = float(np.mean((model.predict(problem.inputs) - problem.targets.squeeze()) ** 2))
    return Fit(seconds, loss, problem.error(model.predict(problem.test_inputs)))

"""Smooth test functions from engineering, sampled uniformly and standardised."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

Array = np.ndarray
ROWS = 1000


def borehole(x: Array) -> Array:
    """The flow of water down a shaft that joins two aquifers."""
    radius, reach, upper, upper_head, lower, lower_head, length, conductivity = x
    resistance = np.log(reach / radius) * (1 / upper + 1 / lower)
    resistance += 2 * length / (radius**2 * conductivity)
    return 2 * np.pi * (upper_head - lower_head) / resistance


def friedman(x: Array) -> Array:
    """An interaction, a parabola and two straight lines."""
    return 5 * (2 * np.sin(np.pi * x[0] * x[1]) + (2 * x[2] - 1) ** 2 + 2 * x[3] + x[4])


def thermistor(x: Array) -> Array:
    """Kelvin from ohms, by the Steinhart-Hart equation."""
    return 1 / np.polyval([8.767e-8, 0, 2.341e-4, 1.129e-3], np.log(x[0]))


def piston(x: Array) -> Array:
    """The period of a piston that a spring and a gas drive."""
    mass, area, volume, spring, pressure, ambient, gas = x
    force = pressure * area + 19.62 * mass - spring * volume / area
    energy = pressure * volume * ambient / gas
    swept = area / (2 * spring) * (np.sqrt(force**2 + 4 * spring * energy) - force)
    return 2 * np.pi * np.sqrt(mass / (spring + area**2 * energy / swept**2))


def circuit(x: Array) -> Array:
    """The midpoint voltage of a push-pull amplifier with no output transformer."""
    base1, base2, feedback, collector1, collector2, gain = x
    base, load = 12 * base2 / (base1 + base2), gain * (collector2 + 9)
    return (load * (base + 0.74 + 0.74 * feedback / collector1) + 11.35 * feedback) / (
        load + feedback
    )


def wing(x: Array) -> Array:
    """The weight of a light aircraft's wing."""
    area, fuel, aspect, sweep, pressure, taper, thickness, load, gross, paint = x
    cosine = np.cos(np.radians(sweep))
    shape = (aspect / cosine**2) ** 0.6 * taper**0.04 * (100 * thickness / cosine) ** -0.3
    return (
        0.036 * area**0.758 * fuel**0.0035 * pressure**0.006 * shape * (load * gross) ** 0.49
        + area * paint
    )


def arm(x: Array) -> Array:
    """Two outputs: where the tip of a two-jointed arm is."""
    tip = np.exp(1j * x[0]) * (x[2] + x[3] * np.exp(1j * x[1]))
    return np.array([tip.real, tip.imag])


# Each function, then the lowest and the highest value of each of its inputs.
FUNCTIONS: dict[str, tuple[Callable[[Array], Array], list[float], list[float]]] = {
    "borehole": (
        borehole,
        [0.05, 100, 63070, 990, 63.1, 700, 1120, 9855],
        [0.15, 5e4, 115600, 1110, 116, 820, 1680, 12045],
    ),
    "friedman": (friedman, [0] * 5, [1] * 5),
    "thermistor": (thermistor, [1e3], [4e4]),
    "piston": (
        piston,
        [30, 0.005, 0.002, 1e3, 9e4, 290, 340],
        [60, 0.02, 0.01, 5e3, 11e4, 296, 360],
    ),
    "circuit": (circuit, [50, 25, 0.5, 1.2, 0.25, 50], [150, 70, 3, 2.5, 1.2, 300]),
    "wing": (
        wing,
        [150, 220, 6, -10, 16, 0.5, 0.08, 2.5, 1700, 0.025],
        [200, 300, 10, 10, 45, 1, 0.18, 6, 2500, 0.08],
    ),
    "arm": (arm, [0, 0, 0.5, 0.5], [np.pi, np.pi, 1, 1]),
}


@dataclass
class Problem:
    """Columns standardised by the training rows. Only the training targets have noise."""

    inputs: Array
    targets: Array
    test_inputs: Array
    test_targets: Array

    def error(self, predictions: Array) -> float:
        """The root mean square of the test errors, each over its target's deviation."""
        errors = predictions.reshape(self.test_targets.shape) - self.test_targets
        return float(np.sqrt(np.mean((errors / self.test_targets.std(axis=0)) ** 2)))


def sample(name: str, noise: float, seed: int) -> Problem:
    """`noise` is the deviation of Gaussian noise, as a share of the target's."""
    function, lows, highs = FUNCTIONS[name]
    rng = np.random.default_rng(seed)
    x, test_x = (
        np.array([rng.uniform(*span, ROWS) for span in zip(lows, highs, strict=True)])
        for _ in range(2)
    )
    y, test_y = (np.atleast_2d(function(columns)).T for columns in (x, test_x))
    y = y + noise * y.std(axis=0) * rng.standard_normal(y.shape)
    inputs, test_inputs = ((part.T - x.mean(axis=1)) / x.std(axis=1) for part in (x, test_x))
    targets, test_targets = ((part - y.mean(axis=0)) / y.std(axis=0) for part in (y, test_y))
    return Problem(inputs, targets, test_inputs, test_targets)

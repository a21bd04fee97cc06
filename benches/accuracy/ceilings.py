"""Trains with defaults on real tables, and fails if a test error passes its ceiling."""

import argparse
import sys
import tempfile
from pathlib import Path

import catalogue
from command import nn, nn_json

# The RMSE or the log loss: 4.5% above the mean of seeds 0 to 4, each of which is within 2% of that
# mean. A table whose error depends more on the seed would fail by chance.
CEILINGS = {
    "modeldata::ames": 29310,  # many categories
    "modeldata::concrete": 3.676,  # numbers only
    "ggplot2::diamonds": 586.0,  # a long tail
    "openintro::loans_full_schema": 3.800,  # many missing values
    "mosaicData::Births": 319.6,  # dates
    "modeldata::credit_data": 0.4311,  # two classes, with missing values
    "openintro::email": 0.1642,  # a rare class
    "modeldata::hpc_data": 0.4051,  # four classes
    "carData::Chile": 0.8946,  # four classes, with missing categories
}
ENTRIES = {entry.source: entry for entry in [*catalogue.MAIN, catalogue.BIRTHS]}


def error_on_test_rows(entry: catalogue.Entry, binary: Path) -> float:
    tables = entry.write(seed=0)
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "model.nn"
        nn("train", tables / "train.csv", "--target", entry.target, "-o", model, binary=binary)
        score = nn_json("evaluate", model, tables / "test.csv", binary=binary)
    return score["log_loss" if entry.has_classes else "rmse"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the nn to check")
    binary = parser.parse_args().binary.resolve()
    too_high = []
    for source, ceiling in CEILINGS.items():
        error = error_on_test_rows(ENTRIES[source], binary)
        print(f"{source:30} {error:8.5g}, {error / ceiling:.1%} of its ceiling", flush=True)
        if error > ceiling:
            too_high.append(source)
    if too_high:
        sys.exit(f"the error is above its ceiling on {', '.join(too_high)}")

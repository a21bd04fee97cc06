"""The test deviance on real tables of counts and amounts, beside LightGBM's under the same loss."""

import argparse
from pathlib import Path
from statistics import geometric_mean

import pandas as pd
from catalogue import Entry
from command import nn
from lightgbm import LGBMRegressor
from sklearn.metrics import mean_tweedie_deviance

POWERS = {"poisson": 1.0, "tweedie": 1.5}
# What is dropped is another outcome, or is computed from the target.
TABLES = [
    (Entry("AER::NMES1988", "visits", dropped="nvisits ovisits novisits"), "poisson"),
    (Entry("AER::DoctorVisits", "visits"), "poisson"),
    (Entry("AER::RecreationDemand", "trips"), "poisson"),
    (Entry("AER::PhDPublications", "articles"), "poisson"),
    (Entry("Ecdat::DoctorContacts", "mdu"), "poisson"),
    (Entry("COUNT::medpar", "los"), "poisson"),
    (Entry("wooldridge::crime1", "narr86", dropped="nfarr86 nparr86"), "poisson"),
    (Entry("wooldridge::fertil2", "children", dropped="ceb"), "poisson"),
    (Entry("ggplot2::txhousing", "sales", dropped="volume"), "poisson"),
    (Entry("Ecdat::MedExp", "med"), "tweedie"),
    (Entry("AER::CreditCard", "expenditure", dropped="card share"), "tweedie"),
    (Entry("wooldridge::charity", "gift", dropped="respond"), "tweedie"),
    (Entry("mosaicData::SaratogaHouses", "price"), "tweedie"),
    (Entry("ggplot2::diamonds", "price", most_rows=12000), "tweedie"),
]


def of_nn(folder: Path, target: str, *flags: str) -> pd.Series:
    model, answers = folder / "model.nn", folder / "answers.csv"
    nn("train", folder / "train.csv", "--target", target, "-o", model, *flags)
    nn("predict", model, folder / "test.csv", "-o", answers)
    return pd.read_csv(answers)[target]


def of_lightgbm(train: pd.DataFrame, test: pd.DataFrame, target: str, loss: str) -> pd.Series:
    inputs = pd.concat([train, test]).drop(columns=target)
    texts = inputs.select_dtypes(exclude=["number", "bool"]).columns
    inputs = inputs.astype(dict.fromkeys(texts, "category"))
    model = LGBMRegressor(objective=loss, n_jobs=1, verbose=-1)
    model.fit(inputs[: len(train)], train[target])
    return pd.Series(model.predict(inputs[len(train) :]))


def ratios(entry: Entry, loss: str, seed: int) -> list[float]:
    """nn's deviance over LightGBM's: with `--loss`, and with no flag."""
    folder, target = entry.write(seed), entry.target
    train, test = (pd.read_csv(folder / name) for name in ["train.csv", "test.csv"])

    def deviance(means: pd.Series) -> float:
        # It is infinite at a mean of 0.
        least = 1e-6 * train[target].mean()
        return mean_tweedie_deviance(test[target], means.clip(least), power=POWERS[loss])

    peer = deviance(of_lightgbm(train, test, target, loss))
    return [deviance(of_nn(folder, target, *flags)) / peer for flags in [("--loss", loss), ()]]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--splits", type=int, nargs="+", default=[0])
    splits = parser.parse_args().splits
    print(f"{'':40}{'--loss':>8}{'no flag':>8}")
    rows = []
    for entry, loss in TABLES:
        of_splits = [ratios(entry, loss, seed) for seed in splits]
        rows.append([geometric_mean(column) for column in zip(*of_splits, strict=True)])
        print(f"{entry.source:30}{loss:10}{rows[-1][0]:8.3f}{rows[-1][1]:8.3f}", flush=True)
    means = [geometric_mean(column) for column in zip(*rows, strict=True)]
    print(f"{'geometric mean':40}{means[0]:8.3f}{means[1]:8.3f}")

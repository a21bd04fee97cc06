"""Prints nn's test error on real tables, over that of the best peer on each."""

import argparse
import io
import json
import warnings
from pathlib import Path
from statistics import fmean, geometric_mean

import catalogue
import pandas as pd
import rivals
from command import nn, nn_json

Result = dict[str, float]
GROUPS = {"main": catalogue.MAIN, "further": catalogue.FURTHER, "unseen": catalogue.UNSEEN}


def peer(name: str, entry: catalogue.Entry, folder: Path) -> Result:
    """Peers are slow and do not change, so their results are kept."""
    kept = folder / f"{name}.json"
    if not kept.exists():
        train, test = (
            pd.read_csv(folder / file, keep_default_na=False, na_values=[""])
            for file in ["train.csv", "test.csv"]
        )
        result = rivals.score(name, train, test, entry.target, entry.has_classes)
        kept.write_text(json.dumps(result))
    return json.loads(kept.read_text())


def ours(entry: catalogue.Entry, folder: Path) -> Result:
    model, train, test = folder / "model.nn", folder / "train.csv", folder / "test.csv"
    trained = nn_json("train", train, "--target", entry.target, "--threads", 1, "-o", model)
    score, result = nn_json("evaluate", model, test), {"seconds": trained["train_seconds"]}
    if entry.has_classes:
        return result | {"error": score["log_loss"], "wrong": 1 - score["accuracy"]}
    answers = pd.read_csv(io.StringIO(nn("predict", model, test, "--interval", 0.9)))
    covered = pd.read_csv(test)[entry.target].between(answers.iloc[:, 1], answers.iloc[:, 2])
    return result | {"error": score["rmse"], "covered": covered.mean()}


def compare(entries: list[catalogue.Entry], split: int, peers: list[str]) -> None:
    results: dict[str, list[Result]] = {name: [] for name in ["nn", *peers]}
    ratios = []
    for entry in entries:
        folder = entry.write(split)
        theirs = {name: peer(name, entry, folder) for name in peers}
        for name, result in {"nn": ours(entry, folder), **theirs}.items():
            results[name].append(result)
        lowest, best = min((result["error"], name) for name, result in theirs.items())
        ratios.append(results["nn"][-1]["error"] / lowest)
        print(f"  {entry.source:30} {ratios[-1]:.2f} of {best}", flush=True)
    covered = fmean(result["covered"] for result in results["nn"] if "covered" in result)
    print(f"  over the best peer: {geometric_mean(ratios):.3f}; 90% intervals cover {covered:.1%}")
    for name, each in results.items():
        pairs = zip(results["nn"], each, strict=True)
        ratio = geometric_mean(mine["error"] / theirs["error"] for mine, theirs in pairs)
        wrong = fmean(result["wrong"] for result in each if "wrong" in result)
        seconds = sum(result["seconds"] for result in each)
        print(f"  {name:8} nn over it {ratio:.3f}, wrong classes {wrong:.1%}, {seconds:.1f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--splits", nargs="+", type=int, default=[0])
    parser.add_argument("--realmlp", action="store_true", help="add RealMLP, which takes minutes")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for group in options.groups:
        for split in options.splits:
            print(f"{group} tables, split {split}")
            compare(GROUPS[group], split, rivals.QUICK + ["realmlp"] * options.realmlp)

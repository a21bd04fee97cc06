"""Five peers at their defaults, each with the preprocessing that a careful user would add."""

import time
from typing import Any

import numpy as np
import pandas as pd
from sklearn import compose, ensemble, impute, linear_model, neural_network, preprocessing
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

QUICK = ["linear", "mlp", "boosting", "forest"]


def build(name: str, has_classes: bool) -> Any:
    suffix = "Classifier" if has_classes else "Regressor"
    numbers = compose.make_column_selector(dtype_include="number")
    filled = impute.SimpleImputer(strategy="median", add_indicator=True)
    match name:
        case "boosting":
            return getattr(ensemble, "HistGradientBoosting" + suffix)(random_state=0)
        case "realmlp":
            import torch

            # pytabkit imports this decorator, which newer PyTorch lacks and RealMLP does not use.
            vars(torch.jit).setdefault("script", lambda function: function)
            import pytabkit

            kept = compose.make_column_transformer((filled, numbers), remainder="passthrough")
            model = getattr(pytabkit, "RealMLP_TD_" + suffix)
            settings = {"device": "cpu", "n_threads": 1, "random_state": 0}
            return make_pipeline(kept.set_output(transform="pandas"), model(**settings))
        case "forest":
            model = getattr(ensemble, "RandomForest" + suffix)(random_state=0)
        case "linear" if has_classes:
            model = linear_model.LogisticRegression(max_iter=2000)
        case "linear":
            model = linear_model.Ridge()
        case _ if has_classes:
            model = neural_network.MLPClassifier(random_state=0)
        case _:
            network = neural_network.MLPRegressor(random_state=0)
            scaler = preprocessing.StandardScaler()
            model = compose.TransformedTargetRegressor(network, transformer=scaler)
    one_hot = preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    scaled = make_pipeline(filled, preprocessing.StandardScaler())
    encoder = compose.make_column_transformer((scaled, numbers), remainder=one_hot)
    return make_pipeline(encoder, model)


def score(
    name: str, train: pd.DataFrame, test: pd.DataFrame, target: str, has_classes: bool
) -> dict[str, float]:
    """The test RMSE or log loss, the share of wrong classes, and one core's seconds to fit."""
    x, new_x = train.drop(columns=target), test.drop(columns=target)
    for column in x.select_dtypes(exclude="number"):
        x[column] = x[column].astype(object).fillna("").astype("category")
        cells = new_x[column].astype(object).fillna("")
        new_x[column] = cells.where(cells.isin(x[column])).astype(x[column].dtype)
    labels, codes = np.unique(train[target], return_inverse=True)
    model = build(name, has_classes)
    with threadpool_limits(1):
        start = time.process_time()
        model.fit(x, codes if has_classes else train[target].to_numpy(float))
        seconds = time.process_time() - start
    if not has_classes:
        squares = (model.predict(new_x) - test[target]) ** 2
        return {"error": float(np.sqrt(squares.mean())), "seconds": seconds}
    truth, probabilities = np.searchsorted(labels, test[target]), model.predict_proba(new_x)
    of_truth = probabilities[np.arange(len(truth)), truth].clip(min=1e-7)
    wrong = float((probabilities.argmax(axis=1) != truth).mean())
    return {"error": float(-np.log(of_truth).mean()), "wrong": wrong, "seconds": seconds}

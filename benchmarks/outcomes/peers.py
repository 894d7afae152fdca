"""The peers: a decision tree and pysubgroup's beam search. Neither takes knowledge, so both get residuals."""

import numpy as np
import pandas as pd
import pysubgroup
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.preprocessing import SplineTransformer
from sklearn.tree import DecisionTreeRegressor

from benchmarks.outcomes.planted import KNOWN


def residuals_of_known(frame: pd.DataFrame) -> pd.DataFrame:
    """The table with what a spline regression on the known columns leaves of y."""
    design = SplineTransformer(n_knots=5).fit_transform(frame[KNOWN])
    if pd.api.types.is_numeric_dtype(frame.y):
        return frame.assign(y=frame.y - LinearRegression().fit(design, frame.y).predict(design))
    cases = frame.y == "yes"
    return frame.assign(
        y=cases - LogisticRegression(C=100, max_iter=500).fit(design, cases).predict_proba(design)[:, 1]
    )


def tree_nodes(frame: pd.DataFrame, leaves: int = 16) -> list[np.ndarray]:
    """The rows of every node of a tree but its root."""
    columns = pd.get_dummies(frame.drop(columns="y"))
    tree = DecisionTreeRegressor(max_leaf_nodes=leaves, min_samples_leaf=20, random_state=0).fit(
        columns, frame.y
    )
    return list(tree.decision_path(columns).toarray().T[1:] > 0)


def beam_subgroups(frame: pd.DataFrame) -> list[np.ndarray]:
    """The rows of the best eight subgroups, with a beam of 20 and up to three conditions."""
    selectors = pysubgroup.create_selectors(frame, nbins=10, intervals_only=False, ignore=["y"])
    quality = pysubgroup.StandardQFNumeric(0.5)
    task = pysubgroup.SubgroupDiscoveryTask(
        frame, pysubgroup.NumericTarget("y"), selectors, quality, result_set_size=8, depth=3
    )
    return [
        np.asarray(subgroup.covers(frame))
        for _, subgroup, _ in pysubgroup.BeamSearch(beam_width=20).execute(task).results
    ]

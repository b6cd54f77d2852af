"""Probing BERT's 13 layers: beside one scikit-learn ridge for each feature, and at full size."""

import time

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import PredefinedSplit
from sklearn.preprocessing import StandardScaler

import arduo
from arduo_services.regression.studies.probes import Probes
from benchmarks.common import BERT, BUILD
from benchmarks.processes import peak_megabytes
from recipes.data import data

ALPHA = 100.0
TIMED = 3
"""Features of each layer. scikit-learn's time is scaled up from these."""


def main() -> None:
    sample = [data("ud", f"en_ewt-ud-{split}.conllu.gz") for split in ("dev", "test")]
    embedded = arduo.embed(sample, encoder=BERT, pooling="cls", layers="all", precision="int8")
    layers = np.stack(embedded["vector"]).swapaxes(0, 1)
    profile = (
        arduo.profile(sample, features="profiling-ud").loc[:, "n_tokens":].drop(columns="error")
    )
    targets = profile.loc[:, profile.std() > 0].to_numpy(float)
    chance = np.random.default_rng(0)
    folds = chance.permutation(len(targets)) % 5

    started, ours = time.perf_counter(), []
    for vectors in layers:
        probes = Probes(5, vectors.shape[1], targets.shape[1])
        probes.add(vectors, targets, folds)
        ours.append(probes.solve(ALPHA)[1])
    together = time.perf_counter() - started

    apart = largest = 0.0
    for vectors, found in zip(layers.astype(float), ours, strict=True):
        columns = chance.choice(len(found), TIMED, replace=False)
        predicted = np.zeros((len(targets), TIMED))
        for train, test in PredefinedSplit(folds).split():
            scaled = StandardScaler().fit(vectors[train]).transform(vectors)
            known, started = scaled[train], time.perf_counter()
            for place, target in enumerate(targets.T[columns]):
                predicted[test, place] = (
                    Ridge(ALPHA).fit(known, target[train]).predict(scaled[test])
                )
            apart += (time.perf_counter() - started) * len(found) / TIMED
        theirs = r2_score(targets[:, columns], predicted, multioutput="raw_values")
        largest = max(largest, abs(theirs - found[columns]).max())
    print(
        f"{targets.shape[0]:,} sentences, {targets.shape[1]} features: {together:.1f} s together, "
        f"{apart:.0f} s apart ({apart / together:.0f} times); R² differs by at most {largest:.0e}"
    )

    treebanks, started = sorted(data("ud").glob("en_*")), time.perf_counter()
    options = "--encoder", BERT, "--precision", "int8", "-o", BUILD / "probes.html"
    peak = peak_megabytes("probe", *treebanks, *options)
    print(f"EWT, GUM and ParTUT: {time.perf_counter() - started:.0f} s, {peak:.0f} MB")


if __name__ == "__main__":
    main()

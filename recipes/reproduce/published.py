"""The studies' own figures."""

LABELS = ("PC", "FXC", "FPD", "TFD", "TRD")
REGRESSION = {
    "mean": ((0.87, 0), (6.17, 0.06), (1078, 0.06), (1297, 0.06), (540, 0.03)),
    "length-bin": ((0.53, 0.62), (2.36, 0.86), (374, 0.89), (532, 0.85), (403, 0.45)),
    "linear-svm(length)": ((0.54, 0.62), (2.19, 0.88), (343, 0.90), (494, 0.86), (405, 0.45)),
    "linear-svm(profile)": ((0.44, 0.74), (1.77, 0.92), (287, 0.93), (435, 0.92), (400, 0.46)),
    "albert": ((0.44, 0.75), (1.98, 0.92), (302, 0.93), (435, 0.90), (382, 0.49)),
}
"""RMSE and R², for each of `LABELS`."""
BIN_SIZES = {"pc": (173, 163, 164, 151, 165, 147), "et": (899, 568, 341, 215, 131, 63)}
PROBES = {
    "n_tokens": (0.26, 0.76, 0.91, 0.18, 0.51),
    "avg_max_depth": (0.18, 0.48, 0.60, 0.16, 0.43),
    "max_links_len": (0.12, 0.46, 0.54, 0.11, 0.28),
    "n_prepositional_chains": (0.11, 0.26, 0.29, 0.14, 0.21),
    "char_per_tok": (0.07, 0.12, 0.05, 0.22, 0.14),
}
"""R², under each of the conditions."""
WORDS = {
    ("features", "random-forest"): 0.0875,
    ("bert-word", "svr"): 0.0759,
    ("bert-word-features", "svr"): 0.0743,
    ("tuned-bert-word-sentence", "svr"): 0.0716,
    ("tuned-bert-word-sentence-features", "svr"): 0.0689,
    ("both-word-sentence-features", "svr"): 0.0689,
    ("tuned-both-word-sentence-features", "svr"): 0.0689,
}
"""MAE."""
WINNER = (0.0609, 0.789)
"""MAE and Pearson of SemEval-2021's best system."""

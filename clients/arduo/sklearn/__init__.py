"""Estimators for scikit-learn. Only an import of this package loads that library."""

from arduo.sklearn.regressor import ArduoRegressor
from arduo.sklearn.transformer import ArduoTransformer

__all__ = ["ArduoRegressor", "ArduoTransformer"]

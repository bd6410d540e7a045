"""scikit-learn estimators over `tree`, `rpart`, `random_forest` and `gbm`.

They take arrays, and data frames with factors and gaps as they are. Each parameter is the learner's own, and
`model_` is the learner's fit, with its printout, plots and exports.
"""

try:
    import sklearn  # noqa: F401
except ImportError as error:
    raise ImportError("pytree.sklearn needs scikit-learn; run: pip install scikit-learn") from error

from pytree.sklearn._ensembles import ForestClassifier, ForestRegressor, GbmClassifier, GbmRegressor
from pytree.sklearn._trees import RpartClassifier, RpartRegressor, TreeClassifier, TreeRegressor

__all__ = [
    "ForestClassifier",
    "ForestRegressor",
    "GbmClassifier",
    "GbmRegressor",
    "RpartClassifier",
    "RpartRegressor",
    "TreeClassifier",
    "TreeRegressor",
]

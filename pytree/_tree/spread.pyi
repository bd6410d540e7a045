from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pytree._core.nodes import Nodes

def spread(
    nodes: Nodes,
    columns: Sequence[NDArray[np.float64]],
    n_rows: int,
    rows: NDArray[np.intp],
    sizes: NDArray[np.float64],
    table: NDArray[np.float64],
) -> NDArray[np.float64]: ...

import numpy as np
from numpy.typing import NDArray

def shape_fault(splits: NDArray[np.void], roots: NDArray[np.int32]) -> str | None: ...
def split_fault(
    splits: NDArray[np.void], levels: NDArray[np.int32], n_levels: NDArray[np.int32]
) -> str | None: ...

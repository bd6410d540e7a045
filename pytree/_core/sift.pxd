# Routing many rows through a small tree one split at a time. Each row then meets every split, but in
# loops that have no branch and are vectorised, which for a few splits beats following its path.

from pytree._core.split cimport FACTOR, HIGH, LEAF, LOW, NEITHER, THIRD, Split, side_of


cdef enum:
    MOST_SIFTED = 24  # splits
    FEWEST_SIFTED = 64  # rows
    TABLED_LEVELS = 256


cdef inline int next_node(const Split* split, int node, int side) noexcept nogil:
    """Where a row goes that takes this side and meets no surrogate."""
    if side == NEITHER:
        side = split.fallback
    if side == NEITHER:
        return node
    return split.child[HIGH] + 1 if side == THIRD else split.child[side]


cdef inline bint is_small(const Split* splits, int root, int end) noexcept nogil:
    return end - root <= 1 + MOST_SIFTED * (3 if splits[root].fallback == THIRD else 2)


cdef inline void sift_numbers(
    const Split* split, int node, const double* values, Py_ssize_t count, int* at
) noexcept nogil:
    # Only in doubles do compilers vectorise these choices for every processor.
    cdef double low = split.child[LOW], high = split.child[HIGH], missing = next_node(split, node, NEITHER)
    cdef double threshold = split.threshold, child
    cdef int following
    cdef Py_ssize_t i
    for i in range(count):
        child = low if values[i] == values[i] else missing
        following = <int>(high if values[i] >= threshold else child)
        at[i] += (following - node) & -<int>(at[i] == node)


cdef inline void sift_levels(
    const Split* split, int node, const int* levels, const double* values, Py_ssize_t count, int* at
) noexcept nogil:
    cdef const int* listed = levels + <Py_ssize_t>split.threshold
    cdef int moves[TABLED_LEVELS + 2]  # for a missing value, for each level, and for all later levels
    cdef int size = listed[listed[0]] >> 1
    cdef Py_ssize_t i
    cdef double place, last
    if not 0 <= size < TABLED_LEVELS:
        for i in range(count):
            if at[i] == node:
                at[i] = next_node(split, node, side_of(split, levels, values[i]))
        return
    moves[0], last = next_node(split, node, NEITHER) - node, size + 2
    for i in range(size + 2):
        moves[i + 1] = next_node(split, node, side_of(split, levels, i)) - node
    for i in range(count):
        place = values[i] + 1
        place = place if place > 0 else 0
        at[i] += moves[<int>(place if place < last else last)] & -<int>(at[i] == node)


cdef inline void sift(
    const Split* splits, const int* levels, int root, int end, const double* tile, Py_ssize_t pitch,
    int count, int* out,
) noexcept nogil:
    """Write the node where each row of the tile stops, in the tree whose nodes are `root:end`."""
    cdef Py_ssize_t i
    cdef int node
    for i in range(count):
        out[i] = root
    for node in range(root, end):
        if splits[node].kind == FACTOR:
            sift_levels(&splits[node], node, levels, tile + splits[node].column * pitch, count, out)
        elif splits[node].kind != LEAF:
            sift_numbers(&splits[node], node, tile + splits[node].column * pitch, count, out)

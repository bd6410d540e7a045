"""Threads that share the work inside one node, with a hand-off of about a microsecond."""

from cpython.pythread cimport (
    NOWAIT_LOCK,
    WAIT_LOCK,
    PyThread_acquire_lock,
    PyThread_allocate_lock,
    PyThread_free_lock,
    PyThread_release_lock,
)
from libc.string cimport memset

from pytree._core.memory cimport hold


cdef enum:
    TRIES_BEFORE_SLEEP = 8000  # waking a thread costs more than most gaps between jobs
    CELLS_WORTH_SHARING = 8000


cdef inline void acquire(PyThread_type_lock lock) noexcept nogil:
    cdef int _
    for _ in range(TRIES_BEFORE_SLEEP):
        if PyThread_acquire_lock(lock, NOWAIT_LOCK):
            return
    PyThread_acquire_lock(lock, WAIT_LOCK)


cdef class Team:
    """Member 0 calls `run`; the others wait in `serve`, on the threads of `_parallel.helpers`.

    A member who is late, or absent, only leaves more parts for the rest.
    """

    def __init__(self, int size=1):
        cdef int i
        self.size = size
        if size == 1:
            return
        self.memory = []
        self.locks = <PyThread_type_lock*>hold(self.memory, 2 * size * sizeof(PyThread_type_lock))
        memset(self.locks, 0, 2 * size * sizeof(PyThread_type_lock))
        for i in range(2 * size):
            self.locks[i] = PyThread_allocate_lock()
            if not self.locks[i]:
                raise MemoryError
            if i:
                PyThread_acquire_lock(self.locks[i], WAIT_LOCK)

    def __del__(self):
        cdef int i
        for i in range(2 * self.size if self.locks else 0):
            if self.locks[i]:
                PyThread_free_lock(self.locks[i])
        self.locks = NULL

    def serve(self, int member):
        """Work on each job until the team is dismissed."""
        cdef bint alone = False
        with nogil:
            while True:
                if alone:  # then the rest are probably waiting for this core, and spinning would hold them up
                    PyThread_acquire_lock(self.locks[2 * member], WAIT_LOCK)
                else:
                    acquire(self.locks[2 * member])
                if self.dismissed:
                    break
                alone = self.work(member) == self.n_parts
                PyThread_release_lock(self.locks[2 * member + 1])

    def dismiss(self):
        cdef int member
        self.dismissed = True
        for member in range(1, self.size):
            PyThread_release_lock(self.locks[2 * member])

    cdef void run(self, Job job, void* context, int parts, Py_ssize_t cells) noexcept nogil:
        """Call `job` once for each part, and return when all are done. `cells` is the size of the whole."""
        cdef int i, members = min(self.size, parts)
        if members < 2 or cells < CELLS_WORTH_SHARING or self.dismissed:
            for i in range(parts):
                job(context, i, 0)
            return
        self.job, self.context, self.n_parts = job, context, parts
        self.first_part, self.end_part = 0, parts
        for i in range(1, members):
            PyThread_release_lock(self.locks[2 * i])
        self.work(0)
        for i in range(1, members):
            if not PyThread_acquire_lock(self.locks[2 * i], NOWAIT_LOCK):  # else the member never woke
                acquire(self.locks[2 * i + 1])

    cdef int work(self, int member) noexcept nogil:
        """Take parts until none is left, and count them."""
        # Members take parts from opposite ends, so that a column tends to stay in one core's cache.
        cdef int part, taken = 0
        while True:
            acquire(self.locks[0])
            if self.first_part == self.end_part:
                PyThread_release_lock(self.locks[0])
                return taken
            if member & 1:
                self.end_part -= 1
                part = self.end_part
            else:
                part = self.first_part
                self.first_part += 1
            PyThread_release_lock(self.locks[0])
            self.job(self.context, part, member)
            taken += 1

"""Time pytree beside its peers. ``python -m benchmarks --help`` shows how."""

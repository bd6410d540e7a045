"""One learner-neutral description of a single tree, and the conditions and geometry derived from it."""

from pytree._view.tree_view import TreeView, view_of

__all__ = ["TreeView", "view_of"]

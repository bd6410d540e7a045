"""What training leaves behind, so that new rows are computed as the training rows were."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from pytree._formula.syntax import Call, Member, Name, Node
from pytree._formula.vector import Vector


@dataclass(frozen=True, eq=False)
class Memory:
    """What a formula took from its caller and learned from its training rows, by the `text` of each node.

    Attributes
    ----------
    constants
        The caller's constants, and summaries such as `mean(x)`. A node found here is not evaluated again.
    learned
        The state of each call to `scale`, `cut`, `poly`, `bs`, `factor` and the like: see transforms.py.
    inputs
        An empty vector with the training kind of each column that is used inside an expression.
    renamed
        The column of new data that stands for each `d$x`.
    functions, objects
        The caller's own functions, and the caller's variables that they take as they are.
    """

    constants: dict[str, Vector] = field(default_factory=dict)
    learned: dict[str, dict[str, Any]] = field(default_factory=dict)
    inputs: dict[str, Vector] = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)
    functions: dict[str, Callable[..., Any]] = field(default_factory=dict)
    objects: dict[str, Any] = field(default_factory=dict)

    def column(self, node: Name | Member) -> str:
        """The column of new data that a name stands for."""
        return node.name if isinstance(node, Name) else self.renamed.get(node.text, node.text)

    def sources(self, nodes: Iterable[Node | None]) -> tuple[str, ...]:
        """The columns that new data needs for these expressions."""
        return tuple(dict.fromkeys(map(self.column, self.variables(nodes))))

    def variables(self, nodes: Iterable[Node | None]) -> Iterator[Name | Member]:
        """The names in these expressions that have a value for each row."""
        for root in filter(None, nodes):
            for node in root.walk(self.constants):
                known = node.text in self.constants or node.text in self.objects
                if isinstance(node, (Name, Member)) and not known:
                    yield node

    def needed_by(self, nodes: Sequence[Node]) -> Memory:
        """The part that these expressions need. What only a summary used is let go."""
        reached = [node for root in nodes for node in root.walk(self.constants)]
        texts = {node.text for node in reached}
        live = [node for node in reached if isinstance(node, Call) and node.text not in self.constants]
        called = {node.function for node in live}
        variables = set(self.variables(nodes))
        # Two tables' columns of one name cannot both be read from that column of new data.
        uses = Counter(node.name for node in variables)
        alone = [node for node in variables if uses[node.name] == 1 or node.text in self.renamed]
        return Memory(
            {text: value for text, value in self.constants.items() if text in texts},
            {text: state for text, state in self.learned.items() if text in texts},
            {text: kind for text, kind in self.inputs.items() if text in texts},
            {node.text: node.name for node in alone if isinstance(node, Member)},
            {name: function for name, function in self.functions.items() if name in called},
            {text: value for text, value in self.objects.items() if text in texts},
        )

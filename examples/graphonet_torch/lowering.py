"""Finds, in what was traced, the operations that graphonet has as one: a mean, a softmax, a shift."""

from collections import Counter
from typing import Any

from .program import Node, aggregate, arithmetic, detached, gather, linear, needed_by, spread


def shift(x: Node, convention: dict[str, Any]) -> Node:
    return x.then("shift", convention=convention)


def _product(x: Node, weight: Node, *bias: Node) -> Node:
    """A shift costs less on the narrower side of a product."""
    if x.op != "shift" or weight.width >= x.width:
        return linear(x, weight, *bias)
    y = shift(_product(x.inputs[0], weight), x.fields["convention"])
    return arithmetic("add", y, *bias) if bias else y


class _Lowering:
    def __init__(self, results: list[Node], conventions: dict[Node, dict[str, Any]]) -> None:
        self.conventions = conventions
        nodes = needed_by(results)
        self.uses = Counter(x for node in nodes for x in node.inputs) + Counter(results)
        self.new: dict[Node, Node] = {}
        for node in nodes:
            node.program.place = node.place
            rules = (
                self._mean,
                self._softmax,
                self._aggregate,
                self._linear,
                self._dot,
                self._same,
            )
            self.new[node] = next(filter(None, (rule(node) for rule in rules)))

    def _same(self, node: Node) -> Node:
        inputs = [self.new[x] for x in node.inputs]
        return (
            node.program.add(node.op, inputs, node.domain, node.width, **node.fields)
            if inputs
            else node
        )

    def _over_edges(self, messages: Node, relation: str, aggregation: str) -> Node:
        if relation == "target" and messages.domain.kind == "edges":
            if messages.is_a("gather", relation="source") and aggregation in ("sum", "mean"):
                normalization = "random_walk" if aggregation == "mean" else "none"
                convention = {
                    "unweighted": True,
                    "loops": messages.domain.loops,
                    "normalization": normalization,
                }
                return shift(self.new[messages.inputs[0]], convention)
            if messages.is_a("arithmetic", operator="multiply") and aggregation == "sum":
                for x, weights in (messages.inputs, messages.inputs[::-1]):
                    if x.is_a("gather", relation="source") and weights in self.conventions:
                        return shift(self.new[x.inputs[0]], self.conventions[weights])
        return aggregate(self.new[messages], relation, aggregation)

    def _aggregate(self, node: Node) -> Node | None:
        return self._over_edges(node.inputs[0], **node.fields) if node.op == "aggregate" else None

    def _mean(self, node: Node) -> Node | None:
        if not (
            node.is_a("arithmetic", operator="divide")
            and node.inputs[0].is_a("aggregate", aggregation="sum")
        ):
            return None
        total, divisor = node.inputs
        terms, relation = total.inputs[0], total.fields["relation"]
        count = aggregate(spread(node.program.constant(1), terms.domain), relation, "sum")
        return (
            self._over_edges(terms, relation, "mean")
            if divisor is arithmetic("maximum", count, 1)
            else None
        )

    def _softmax(self, node: Node) -> Node | None:
        """As PyTorch Geometric's `softmax` writes it."""
        if not node.is_a("arithmetic", operator="divide"):
            return None
        weights, divisor = node.inputs
        if weights.op != "exp" or divisor.op != "gather" or not weights.inputs[0].inputs:
            return None
        x, relation = weights.inputs[0].inputs[0], divisor.fields["relation"]
        if x.domain != node.domain or relation not in ("source", "target", "graph", "whole"):
            return None
        largest = gather(aggregate(detached(x), relation, "max"), relation, x.domain)
        lowered = arithmetic("subtract", x, largest)
        total = gather(
            arithmetic("add", aggregate(weights, relation, "sum"), 1e-16), relation, x.domain
        )
        is_softmax = weights.inputs[0] is lowered and divisor is total
        return self.new[x].then("softmax", relation=relation) if is_softmax else None

    def _linear(self, node: Node) -> Node | None:
        if node.op == "linear":
            return _product(*(self.new[x] for x in node.inputs))
        if node.is_a("arithmetic", operator="add"):
            y, bias = node.inputs
            is_bias = bias.is_fixed and bias.size == bias.width == y.width
            if y.op == "linear" and self.uses[y] == 1 and is_bias:
                return _product(*(self.new[x] for x in (*y.inputs, bias)))
        return None

    def _dot(self, node: Node) -> Node | None:
        if not node.is_a("reduce", aggregation="sum", across=False):
            return None
        terms = node.inputs[0]
        if (
            not terms.is_a("arithmetic", operator="multiply")
            or len({x.width for x in terms.inputs}) > 1
        ):
            return None
        factors = [self.new[x] for x in terms.inputs]
        return node.program.add("dot", factors, node.domain, node.width, heads=node.fields["heads"])


def lowered(results: dict[str, Node], conventions: dict[Node, dict[str, Any]]) -> dict[str, Node]:
    new = _Lowering(list(results.values()), conventions).new
    return {name: new[node] for name, node in results.items()}

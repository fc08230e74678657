"""graphonet's operations, as a graph in which equal operations are one node."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from .refusal import Place

LARGEST = float(torch.finfo(torch.float32).max)


@dataclass(frozen=True)
class Domain:
    """What the rows of a value stand for, as in graphonet's class of this name."""

    kind: str = "nodes"
    name: str = ""
    loops: str = "as_given"
    source: str = ""
    target: str = ""
    rows: int = 0

    def __str__(self) -> str:
        loops = "" if self.loops == "as_given" else " with loops"
        return self.kind + (f" '{self.name}'" if self.name else "") + loops


NODES, EDGES, GRAPHS = Domain(), Domain("edges"), Domain("graphs")
ROW = Domain("fixed", rows=1)


@dataclass(eq=False)
class Node:
    program: Program
    op: str
    inputs: tuple[Node, ...]
    domain: Domain
    width: int
    fields: dict[str, Any]
    place: Place
    numbers: Tensor | None = None  # Of a parameter or a constant.

    @property
    def is_fixed(self) -> bool:
        return self.domain.kind == "fixed"

    @property
    def size(self) -> int:
        """How many numbers a row holds, or a whole fixed matrix."""
        return self.width * max(self.domain.rows, 1)

    @property
    def scalar(self) -> float | None:
        is_scalar = self.op == "constant" and self.numbers is not None and self.size == 1
        return float(self.fields["first"]) if is_scalar else None

    def is_a(self, op: str, **fields: object) -> bool:
        return self.op == op and all(self.fields.get(key) == fields[key] for key in fields)

    def then(self, op: str, *others: Node, **fields: Any) -> Node:
        """An operation whose result has the shape of this, its first input."""
        return self.program.add(op, (self, *others), self.domain, self.width, **fields)


@dataclass
class Program:
    nodes: dict[object, Node] = field(default_factory=dict)
    place: Place = field(default_factory=Place)  # Of the operation that is being traced.

    def add(
        self, op: str, inputs: Sequence[Node], on: Domain, width: int, /, **fields: Any
    ) -> Node:
        key = (op, tuple(inputs), on, width, repr(fields))
        if key not in self.nodes:
            self.nodes[key] = Node(self, op, tuple(inputs), on, width, fields, self.place)
        return self.nodes[key]

    def constant(self, numbers: Tensor | float, rows: int = 1) -> Node:
        numbers = torch.as_tensor(numbers, dtype=torch.float64).reshape(rows, -1)
        is_finite = numbers.abs() <= LARGEST
        if not is_finite.all():  # Files hold only finite numbers, so the others are quotients.
            above = self.constant(numbers.where(is_finite, numbers.nan_to_num().sign()), rows)
            return above.then("arithmetic", self.constant(is_finite, rows), operator="divide")
        key = (rows, numbers.numpy().tobytes())
        if key not in self.nodes:
            on, fields = Domain("fixed", rows=rows), {"first": float(numbers[0, 0])}
            self.nodes[key] = Node(
                self, "constant", (), on, numbers.shape[1], fields, self.place, numbers
            )
        return self.nodes[key]


def needed_by(results: Iterable[Node]) -> list[Node]:
    """The nodes that the results depend on, each just after its inputs."""
    pending, needed = list(results)[::-1], dict[Node, None]()
    while pending:
        if waiting := [x for x in pending[-1].inputs if x not in needed]:
            pending += waiting[::-1]
        else:
            needed[pending.pop()] = None
    return list(needed)


def affine(x: Node, scale: float, offset: float = 0) -> Node:
    if (scale, offset) == (1, 0):
        return x
    return x.then("affine", scale=float(scale), offset=float(offset))


def negation(flag: Node) -> Node:
    return flag.inputs[0] if flag.is_a("affine", scale=-1, offset=1) else affine(flag, -1, 1)


def detached(x: Node) -> Node:
    """`x` itself if it has no derivative anyway."""
    varies = any(y.op == "argument" or y.fields.get("trained") for y in needed_by([x]))
    return x.then("detach") if varies and x.op != "detach" else x


def stretched(x: Node, width: int) -> Node:
    """Each column of `x`, repeated so that there are `width`."""
    if x.width == width:
        return x
    shape = {"extents": [x.width, width // x.width], "strides": [1, 0]}
    return x.program.add("rearrange", [x], x.domain, width, first=0, **shape, rows=1)


def _with_scalar(operator: str, x: Node, c: float, is_left: bool) -> Node | None:
    """A number in a field keeps all its digits, whatever the type of the file's tensors."""
    if operator == "add":
        return affine(x, 1, c)
    if operator == "subtract":
        return affine(x, -1, c) if is_left else affine(x, 1, -c)
    if operator == "multiply":
        return affine(x, c)
    if operator == "divide" and not is_left and abs(c) * LARGEST > 1:
        return affine(x, 1 / c)
    if operator == "maximum":
        return x.then("clamp", floor=c)
    if operator == "minimum":
        return affine(affine(x, -1).then("clamp", floor=-c), -1)
    if operator == "greater" and not is_left and x.op == "sqrt" and x.inputs[0].op == "clamp":
        # PyTorch Geometric's deviation asks so whether it clamped, which the root's last bit must not decide.
        clamped = x.inputs[0]
        if math.isclose(c * abs(c), clamped.fields["floor"], rel_tol=1e-6):
            return arithmetic("greater", clamped.inputs[0], clamped.fields["floor"])
    if operator in ("greater", "equal") and c != 0:
        gap = affine(x, -1, c) if is_left else affine(x, 1, -c)
        return arithmetic(operator, gap, 0)
    return None


def arithmetic(operator: str, a: Node, b: Node | float) -> Node:
    """A narrow side stands for the wide one that repeats each of its columns equally."""
    b = b if isinstance(b, Node) else a.program.constant(b)
    for x, c, is_left in ((a, b.scalar, False), (b, a.scalar, True)):
        if c is not None and (result := _with_scalar(operator, x, c, is_left)):
            return result
    return joined(operator, a, b)


def joined(operator: str, a: Node, b: Node) -> Node:
    """The same with no shorter form for a number."""
    if operator == "mask" and a.is_a("arithmetic", operator="mask") and a.inputs[1] is b:
        return a
    width = math.lcm(a.width, b.width)
    if width not in (a.width, b.width):
        a = stretched(a, width)
    heads = 1 if a.width == b.width else min(a.width, b.width)
    on = b.domain if a.is_fixed else a.domain
    return a.program.add("arithmetic", [a, b], on, width, operator=operator, heads=heads)


def where(flag: Node, a: Node, b: Node) -> Node:
    """The side that is not chosen need not be finite."""
    if b.scalar == 0:
        return arithmetic("mask", a, flag)
    otherwise = arithmetic("mask", b, negation(flag))
    return otherwise if a.scalar == 0 else arithmetic("add", arithmetic("mask", a, flag), otherwise)


def related(on: Domain, relation: str) -> Domain:
    """The domain in which each row of `on` has one row by `relation`."""
    others = {"graph": GRAPHS, "whole": Domain("whole"), "same_edge": EDGES, "last_loop": EDGES}
    names = {"source": on.source, "target": on.target, "loop": ""}
    return others[relation] if relation in others else Domain(name=names[relation])


def gather(x: Node, relation: str, on: Domain) -> Node:
    x = spread(x, related(on, relation))
    return x.program.add("gather", [x], on, x.width, relation=relation, domain=on)


def spread(x: Node, on: Domain) -> Node:
    """`x` on the rows of `on`, if it is one row for all of them."""
    if x.domain == on:
        return x
    if x.is_fixed:
        return x.program.add("repeat", [x], on, x.width, domain=on)
    return gather(x, "graph" if x.domain == GRAPHS else "whole", on)


def aggregate(x: Node, relation: str, aggregation: str, mask: Node | None = None) -> Node:
    """Over the rows that `mask` keeps. Of no rows, the result is 0."""
    if mask is None:
        to = related(x.domain, relation)
        return x.program.add(
            "aggregate", [x], to, x.width, relation=relation, aggregation=aggregation
        )
    if aggregation == "sum":
        return aggregate(arithmetic("mask", x, mask), relation, "sum")
    count = aggregate(mask, relation, "sum")
    if aggregation == "mean":
        total = aggregate(x, relation, "sum", mask)
        return arithmetic("divide", total, arithmetic("maximum", count, 1))
    worst = x.program.constant(-LARGEST if aggregation == "max" else LARGEST)
    return arithmetic("mask", aggregate(where(mask, x, worst), relation, aggregation), count)


def is_loop(program: Program, edges: Domain) -> Node:
    flag = gather(program.constant(1), "loop", edges)
    if edges.loops == "appended":
        return arithmetic("add", flag, gather(is_loop(program, EDGES), "same_edge", edges))
    return flag


def concat(parts: Sequence[Node]) -> Node:
    if len(parts) == 1:
        return parts[0]
    width = sum(part.width for part in parts)
    return parts[0].program.add("concat", parts, parts[0].domain, width)


def linear(x: Node, weight: Node, *bias: Node) -> Node:
    return x.program.add("linear", [x, weight, *bias], x.domain, weight.width)

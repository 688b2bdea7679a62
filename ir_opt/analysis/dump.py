"""The results of the analyses as text, one fact a line."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ir_opt.analysis.alias.graph import OUTSIDE, Node
from ir_opt.analysis.function import FunctionAnalyses
from ir_opt.analysis.lifetime.history import Access
from ir_opt.ir.operation import Operation
from ir_opt.ir.values import Value


def _name(node: Node) -> str:
    return node.name or "%?" if isinstance(node, Value | Operation) else str(OUTSIDE)


def _names(nodes: Iterable[Node]) -> str:
    return ", ".join(dict.fromkeys(map(_name, nodes)))


def _aliases(analyses: FunctionAnalyses) -> Iterator[str]:
    graph, order = analyses.aliases, analyses.order
    values = [*(value for block in order.starts for value in block.arguments)]
    values += [result for op in order.ops for result in op.results]
    for value in sorted(values, key=order.defined_at):
        facts = ["new"] * (value in graph.fresh)
        if value in graph.views.roots:
            facts.append(f"view of {_name(graph.node(value))}")
        origins = [node for node in graph.ancestors([value]) if node is not value and not isinstance(node, Operation)]
        if origins:
            facts.append(f"may be {', '.join(sorted(map(_name, origins)))}")
        if escape := graph.escaping.get(value):
            facts.append(f"escapes at {escape.op.name}")
        for verb, events in ("in use until", graph.waits), ("freed by", graph.freed):
            if ops := [op for node, op in events if node is value]:
                facts.append(f"{verb} {_names(ops)}")
        if facts:
            yield f"{_name(value)}: {'; '.join(facts)}"


def _summary(analyses: FunctionAnalyses) -> Iterator[str]:
    summary = analyses.calls.summary(analyses.function)
    parameters = analyses.function.regions[0].blocks[0].arguments
    for field, value in summary._asdict().items():
        if value is True:
            yield field.replace("_", " ")
        elif isinstance(value, frozenset) and value:
            yield f"{field} {_names(parameters[n] for n in sorted(value))}"
    for number, result in enumerate(summary.results):
        origins = [*(parameters[n] for n in sorted(result.arguments)), *[OUTSIDE] * result.from_outside]
        facts = ["new"] * result.is_fresh + [f"may be {_names(origins)}"] * bool(origins) + ["kept"] * result.is_kept
        if facts:
            yield f"result {number}: {'; '.join(facts)}"


def _histories(analyses: FunctionAnalyses) -> Iterator[str]:
    for history in analyses.histories:
        yield f"{_name(history.value)}: {', '.join(f'{a.op.name} {_verb(a)}' for a in history.accesses)}"


def _verb(access: Access) -> str:
    if access.is_free:
        return "frees"
    if access.loses_track:
        return "loses track"
    if access.may_write:
        return "overwrites" if access.overwrites else "writes"
    return "reads" if access.footprints else "looks"


DUMPS = {"aliases": _aliases, "summary": _summary, "histories": _histories}

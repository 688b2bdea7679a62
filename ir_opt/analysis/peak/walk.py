"""Follows the worst path through a function's branches and loops.

Model: one path at a time, with the set of buffers alive on it. Where paths meet, the walk goes on from the one that
holds the most; one that may turn out worse later gets a walk of its own. A loop is followed until it repeats itself.
Invariant: the peak is that of the worst path, or else a caveat says why it is only a lower bound.
Not tried: conditions that depend on one another, so that path may be one that never runs. No pass relies on it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ir_opt.analysis.peak.ledger import Held, Kind, State
from ir_opt.analysis.peak.outline import Assignments
from ir_opt.analysis.peak.overlap import Overlap
from ir_opt.analysis.peak.path import Bindings, Path, Usage
from ir_opt.analysis.peak.sizes import ADDRESS_SPACE, Invocation
from ir_opt.ir.blocks import Block, Region
from ir_opt.ir.definitions import Trait
from ir_opt.ir.interfaces import RegionFlow, Repetition
from ir_opt.ir.operation import Operation

# These keep the time linear. Where one cuts the search short, the peak is marked as a lower bound.
_MOST_WALKS = 8
_MOST_ITERATIONS = 4
_VISITS_PER_OP, _SPARE_VISITS = 8, 2000
_TOO_DEEP = "its loops nest too deeply to follow"


class _Arrival(NamedTuple):
    """One way to reach a point where paths meet."""

    sender: Operation
    state: State
    bindings: Bindings


@dataclass
class _Loop:
    op: Operation
    first_made: int
    iterations: int = 0
    from_first_iteration: list[Held] = field(default_factory=list)


def usage_of(invocation: Invocation, space: str | None, callees: Mapping[Invocation, Usage]) -> Usage:
    """Where no path into a meeting point is the worst in every way, each gets a walk of its own."""
    usage = Usage(invocation.outline, [0] * len(invocation.outline.position))
    choices: list[int] = []
    for _ in range(_MOST_WALKS):
        walk = _Walk(Path(invocation, space, usage, callees), choices)
        walk.function()
        choices = walk.next_choices()
        if not choices:
            break
    else:
        walk.path.add_caveat(walk.open_meetings[0][0], "there are too many paths to try")
    usage.is_lower_bound = bool(usage.caveats) or any(site.size is None for site in usage.sites.values())
    return usage


class _Walk:
    def __init__(self, path: Path, choices: list[int]) -> None:
        self.path, self.ledger = path, path.ledger
        self.invocation, self.outline = path.invocation, path.outline
        self.overlap = Overlap(path)
        self.choices = choices
        self.open_meetings: list[tuple[Operation, int, int]] = []
        """Each meeting point that had contenders, the one chosen, and how many there were."""
        self.stand_ins: list[tuple[Held, Held]] = []
        """A buffer of a path that was not taken, and the one that took its place."""
        self.visits_left = _SPARE_VISITS + _VISITS_PER_OP * len(self.outline.position)

    def function(self) -> None:
        path = self.path
        for region in self.outline.function.regions:
            for arrival in self.region(region):
                self.ledger.go_to(arrival.state)
                path.leave(arrival.sender)
        for dropped, taken in reversed(self.stand_ins):
            if taken.site.end is not None:
                dropped.site.extend_to(taken.site.end)
        for unfinished in path.in_flight.values():
            for held in unfinished:
                held.site.extend_to(len(self.outline.position) - 1)
        if path.peak_state:
            self.ledger.go_to(path.peak_state)
            path.usage.at_peak = [held for held in path.made if held in self.ledger.alive]

    def next_choices(self) -> list[int]:
        """Counts on like an odometer. Empty when every combination has had its walk."""
        for n, (_, chosen, count) in reversed(list(enumerate(self.open_meetings))):
            if chosen + 1 < count:
                return [*(earlier for _, earlier, _ in self.open_meetings[:n]), chosen + 1]
        return []

    # Where paths meet

    def arrival(self, sender: Operation, assignments: Assignments | None) -> _Arrival:
        return _Arrival(sender, self.ledger.state, self.path.passed(assignments) if assignments else {})

    def meet(self, arrivals: Sequence[_Arrival]) -> Bindings:
        """Goes on from the arrival that holds the most, and returns what it passes."""
        taken = arrivals[0] if len(arrivals) == 1 else self.choose(arrivals)
        self.ledger.go_to(taken.state)
        bindings = {value: list(candidates) for value, candidates in taken.bindings.items()}
        for other in arrivals:
            for value, candidates in other.bindings.items() if other is not taken else ():
                mine = taken.bindings.get(value, ())
                gone = [held for held in candidates if held not in self.ledger.alive]
                self.stand_ins += [(held, mine[-1]) for held in gone if mine]
                if not gone and other.state.size == taken.state.size:
                    bindings.setdefault(value, []).extend(candidates)
        self.path.bind(dict(bindings))
        return taken.bindings

    def choose(self, arrivals: Sequence[_Arrival]) -> _Arrival:
        heaviest = max(reversed(arrivals), key=lambda arrival: (arrival.state.size, _unknown_sizes(arrival)))
        self.ledger.go_to(heaviest.state)
        contenders = [heaviest, *(arrival for arrival in arrivals if self.may_be_worse_later(arrival, heaviest))]
        if len(contenders) == 1:
            return heaviest
        number = len(self.open_meetings)
        chosen = self.choices[number] if number < len(self.choices) else 0
        self.open_meetings.append((heaviest.sender, chosen, len(contenders)))
        return contenders[chosen]

    def may_be_worse_later(self, lighter: _Arrival, heaviest: _Arrival) -> bool:
        """It may be the worse one later: it passes on a larger buffer of its own, or holds more besides."""
        for value, candidates in lighter.bindings.items():
            to_beat = max((held.size for held in heaviest.bindings.get(value, ())), default=0)
            if any(held.size > to_beat and held not in self.ledger.alive for held in candidates):
                return True
        return lighter.state.size < heaviest.state.size and _held_besides(lighter) > _held_besides(heaviest)

    # Regions and their blocks

    def region(self, region: Region) -> list[_Arrival]:
        """The ways out of it."""
        blocks, first_on_stack = self.outline.blocks(region), len(self.path.on_stack)
        exits = self.graph(blocks) if blocks and blocks[0].successors else []
        if blocks and not blocks[0].successors:
            exits = self.block(blocks[0])
        if region.owner.has_trait(Trait.STACK_SCOPE) and len(self.path.on_stack) > first_on_stack:
            exits = self.pop_stack(first_on_stack, exits)
        return exits

    def pop_stack(self, first: int, exits: list[_Arrival]) -> list[_Arrival]:
        stack, popped = self.path.on_stack[first:], []
        del self.path.on_stack[first:]
        end = max((self.outline.position[arrival.sender] for arrival in exits), default=0)
        for held in stack:
            held.site.extend_to(end)
        # Many exits from a scope that holds many buffers would cost their product, so the heaviest few stand for all.
        for arrival in sorted(exits, key=lambda arrival: arrival.state.size)[-_MOST_WALKS:]:
            self.ledger.go_to(arrival.state)
            for held in stack:
                self.path.release(held, end)
            popped.append(arrival._replace(state=self.ledger.state))
        return popped

    def block(self, block: Block) -> list[_Arrival]:
        """The way out of the region, if this block is one."""
        for op in block:
            self.visits_left -= 1
            if op in self.overlap.waits.concerned:
                self.overlap.wait(op)
            if op in self.overlap.waits.started:
                with self.overlap.start(op):
                    self.operation(op)
            else:
                self.operation(op)
        if block.last is None or block.successors:
            return []
        return [self.arrival(block.last, self.outline.to_results.get(block.last))]

    def operation(self, op: Operation) -> None:
        self.path.execute(op)
        if op in self.outline.last_inside:
            self.regions_of(op)

    def graph(self, blocks: Sequence[Block]) -> list[_Arrival]:
        """Takes the blocks in order, and goes back to a loop's header from its last branch to it."""
        number = {block: n for n, block in enumerate(blocks)}
        latches = {header: n for n, block in enumerate(blocks) for header in block.successors if number[header] <= n}
        closes: defaultdict[int, list[Block]] = defaultdict(list)
        for header in sorted(latches, key=number.__getitem__, reverse=True):
            closes[latches[header]].append(header)
        # A later iteration's arrival replaces an earlier one's along the same edge.
        arrivals: defaultdict[Block, dict[tuple[Block, int], _Arrival]] = defaultdict(dict)
        exits: dict[Block, list[_Arrival]] = {}
        loops: dict[Block, _Loop] = {}
        n, is_resumed = 0, True
        while n < len(blocks):
            block = blocks[n]
            if is_resumed or arrivals[block]:
                if not is_resumed:
                    self.meet(list(arrivals.pop(block).values()))
                    # A path from a side entry first meets the header on its way back, so the loop starts only then.
                    if block in self.outline.irreducible_headers:
                        loops.pop(block, None)
                    elif block in latches:
                        loops[block] = self.new_loop(block)
                exits[block] = self.block(block)
                for edge, arrival in self.jumps(block):
                    arrivals[block.successors[edge]][block, edge] = arrival
            n, is_resumed = n + 1, False
            for header in closes.get(n - 1, ()):
                back = list(arrivals.pop(header, {}).values())
                if not back:
                    continue
                if header in loops:
                    is_resumed = self.goes_round_again(loops[header], back)
                elif self.visits_left > 0:
                    self.meet(back)
                    loops[header], is_resumed = self.new_loop(header), True
                else:
                    self.path.add_caveat(self.outline.function, _TOO_DEEP)
                if is_resumed:
                    n = number[header]
                    break
        return [arrival for found in exits.values() for arrival in found]

    def new_loop(self, header: Block) -> _Loop:
        assert header.first
        return _Loop(header.first, len(self.path.made))

    def jumps(self, block: Block) -> list[tuple[int, _Arrival]]:
        op = block.last
        if op is None or not op.successors:
            return []
        way = self.invocation.way_taken(op)
        if way is None:
            way = next((n for n, to in enumerate(op.successors) if self.outline.guards.get(to) is op), None)
        edges = enumerate(self.outline.jumps[op])
        return [(edge, self.arrival(op, assignments)) for edge, assignments in edges if way in (None, edge)]

    def goes_round_again(self, loop: _Loop, back: list[_Arrival]) -> bool:
        path = self.path
        this_iteration = {value: path.bindings.get(value, ()) for value in back[0].bindings}
        is_unsettled, lost = self.end_iteration(loop, self.meet(back), self.outline.position[back[-1].sender])
        if lost:
            path.add_caveat(loop.op, _leak_message(lost))
        # A loop is often left from its header, so only a second iteration shows the way out what the first has leaked.
        if is_unsettled or (lost and loop.iterations == 1):
            return True
        path.bindings.update(this_iteration)
        return False

    # Ops with regions

    def regions_of(self, op: Operation) -> None:
        flow = op.interface(RegionFlow)
        if flow is None:
            self.path.bind(self.path.passed(self.outline.to_arguments.get(op, [])))
            for region in op.regions:
                if exits := self.region(region):
                    self.meet(exits)
        elif flow.repetition is Repetition.ONE_REGION:
            self.one_region(op)
        else:
            self.loop(op)

    def one_region(self, op: Operation) -> None:
        way = self.invocation.way_taken(op)
        guarded = [region for region in op.regions if region.blocks and region.blocks[0] in self.outline.guards]
        start, arrivals = self.arrival(op, self.outline.to_arguments.get(op)), []
        for region in guarded or op.regions if way is None else [op.regions[way]]:
            self.meet([start])
            arrivals += self.region(region) or [self.arrival(op, None)]
        self.meet(arrivals)

    def loop(self, op: Operation) -> None:
        path, outline = self.path, self.outline
        outer_used, path.used = path.used, set()
        trips, loop = self.invocation.trip_count(op), _Loop(op, len(path.made))
        # A loop with one region may not run at all; the first of two regions is its test.
        ways_out = [self.arrival(op, outline.to_results.get(op))] if len(op.regions) == 1 else []
        path.bind(path.passed(outline.to_arguments.get(op, [])))
        while loop.iterations != trips:
            carried = self.iterate(op, ways_out)
            is_unsettled, lost = self.end_iteration(loop, carried, outline.last_inside[op])
            if is_unsettled or loop.iterations == trips:
                continue
            if lost and trips and self.visits_left > 0 and trips * self.ledger.state.size < ADDRESS_SPACE:
                for held in lost:
                    path.add(Held(held.site, held.count * (trips - loop.iterations - 1), work=held.work))
                self.iterate(op, ways_out)
            elif lost:
                path.add_caveat(op, _leak_message(lost))
            break
        self.meet(ways_out if trips is None else ways_out[-1:])
        used, path.used = path.used, outer_used
        if op in outline.nests:
            start = outline.position[op]
            outside = {held for held in used if held.site.start < start and held in self.ledger.alive}
            path.need(op, outside | path.largest(op.operands))

    def iterate(self, op: Operation, ways_out: list[_Arrival]) -> Bindings:
        """Runs each region once, and returns what the last passes back to the first."""
        carried: Bindings = {}
        for region in op.regions:
            if exits := self.region(region):
                onward = []
                for arrival in exits:
                    self.ledger.go_to(arrival.state)
                    onward.append(self.arrival(arrival.sender, self.outline.to_arguments.get(arrival.sender)))
                ways_out += exits if region is op.regions[0] or arrival.bindings else ()
                carried = self.meet(onward)
        if not ways_out:
            ways_out.append(self.arrival(op, None))
        return carried

    def end_iteration(self, loop: _Loop, carried: Bindings, end: int) -> tuple[bool, list[Held]]:
        """Whether another iteration is needed to see the first iteration's buffers go, and those that can never go."""
        loop.iterations += 1
        if self.visits_left > 0 and loop.iterations == 1:
            loop.from_first_iteration = self.path.made[loop.first_made :]
            self.visits_left -= len(loop.from_first_iteration) // _VISITS_PER_OP
        elif self.visits_left <= 0 and len(self.path.made) > loop.first_made:
            self.path.add_caveat(self.outline.function, _TOO_DEEP)
            return False, []
        passed_on = {held for candidates in carried.values() for held in candidates}
        for held in passed_on:
            if held.site.kind is not Kind.BORROWED and held.site.end is not None:
                held.site.extend_to(end)
        alive = [held for held in loop.from_first_iteration if held in self.ledger.alive]
        lost = [held for held in alive if held not in passed_on]
        return len(lost) < len(alive) and loop.iterations < _MOST_ITERATIONS, lost


def _held_besides(arrival: _Arrival) -> int:
    """All but the new buffers that it passes on."""
    passed = {held for candidates in arrival.bindings.values() for held in candidates}
    return arrival.state.size - sum(held.size for held in passed if held.site.op.block is arrival.sender.block)


def _unknown_sizes(arrival: _Arrival) -> int:
    return sum(held.site.size is None for candidates in arrival.bindings.values() for held in candidates)


def _leak_message(lost: Sequence[Held]) -> str:
    size = sum(held.size for held in lost)
    amount = f"{size} bytes" if all(held.site.size is not None for held in lost) else "memory"
    return f"each turn of this loop leaves {amount} allocated"

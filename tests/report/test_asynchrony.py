"""Asynchronous work may be at its peak at any time up to its wait."""

import pytest

from ir_opt import load_ops


def use(size):
    return f"%x{size} = new {size}\nfree %x{size} {size}\n"


def task(token, body, after=""):
    return f"{token} = async.execute {after and f'[{after}]'} {{\n{body}\nasync.yield\n}}\n"


def wait(token):
    return f"async.await {token} : !async.token\n"


def loop(end, body):
    return f"scf.for %i = %c0 to {end} step %c1 {{\n{body}}}\n"


def grouped(end):
    join = "%rank = async.add_to_group %t, %g : !async.token\n"
    return f"%g = async.create_group %n : !async.group\n{loop(end, task('%t', use(100)) + join)}async.await_all %g\n"


T = task("%t", use(100))
YIELDS = f"%t, %v = async.execute -> !async.value<B7> {{\n{use(100)}%r = new 7\nasync.yield %r : B7\n}}\n"
TAKES = "%got = async.await %v : !async.value<B7>\n"
CALLEES = f"""
async.func @later() -> !async.token {{\n{use(100)}async.return\n}}
func.func @starts() {{\n{T}return\n}}"""

PEAKS = {
    "before the wait": (120, T + use(20) + wait("%t")),
    "after the wait": (100, T + wait("%t") + use(20)),
    "no wait": (120, T + use(20)),
    "a wait on one path": (120, T + f"scf.if %c {{\n{wait('%t')}}}\n" + use(20)),
    "its peak, not its sum": (120, task("%t", use(100) + use(50)) + use(20) + wait("%t")),
    "its worst branch": (120, task("%t", f"scf.if %c {{\n{use(100)}}} else {{\n{use(50)}}}") + use(20) + wait("%t")),
    "two at once": (170, T + task("%u", use(50)) + use(20) + wait("%t") + wait("%u")),
    "one of two has ended": (150, T + task("%u", use(50)) + wait("%t") + use(90) + wait("%u")),
    "a chain": (120, T + task("%u", use(50), after="%t") + use(20) + wait("%u") + use(110)),
    "a rising chain": (220, T + task("%u", use(200), after="%t") + use(20) + wait("%u")),
    "nested": (170, task("%u", T + use(50) + wait("%t")) + use(20) + wait("%u")),
    "it frees a buffer from outside": (120, "%a = new 100\n" + task("%t", "free %a 100") + use(20) + wait("%t")),
    "a result made after its peak": (120, YIELDS + use(20) + TAKES),
    "a result counts from the wait": (207, YIELDS + TAKES + use(200) + "free %got 7\n" + use(205)),
    "awaited at each turn": (120, loop("%c5", T + use(20) + wait("%t"))),
    "every turn at once": (500, grouped("%c5") + use(450)),
    "call": (120, "%t = async.call @later() : () -> !async.token\n" + use(20) + wait("%t") + use(110)),
    "left running by a callee": (120, "func.call @starts() : () -> ()\n" + use(20)),
    "omp": (120, f"omp.task {{\n{use(100)}omp.terminator\n}}\n{use(20)}omp.taskwait\n{use(110)}"),
    "a stream": (
        100,
        """%s0 = gpu.wait async
        %a, %s1 = gpu.alloc async [%s0] () : B100
        %s2 = gpu.dealloc async [%s1] %a : B100
        %b, %s3 = gpu.alloc async [%s2] () : B50
        %s4 = gpu.wait async [%s3]
        %s5 = gpu.dealloc async [%s4] %b : B50
        gpu.wait [%s5]
        """
        + use(90),
    ),
}


@pytest.mark.parametrize("name", PEAKS)
def test_peak(measure, name):
    expected, body = PEAKS[name]
    found = measure(body, others=CALLEES)
    assert (found.peak, found.is_lower_bound) == (expected, False)
    assert sum(buffer.size * buffer.count_at_peak for buffer in found.buffers) == expected
    assert all(b.origin.position <= found.peak_place.position <= b.end for b in found.buffers if b.count_at_peak)


def test_an_unknown_number_of_tasks_gives_a_lower_bound(measure):
    assert measure(grouped("%n")).is_lower_bound


def test_a_declared_op(measure, tmp_path):
    declarations = tmp_path / "ops.toml"
    declarations.write_text('[ops."overlap.spawn"]\nasynchronous = true\n[ops."overlap.join"]\nwaits = [0]\n')
    load_ops(declarations)
    body = f"%t = overlap.spawn {{\n{use(100)}}}\n{use(20)}overlap.join %t\n{use(110)}"
    assert measure(body).peak == 120

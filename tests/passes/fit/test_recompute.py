"""Recomputation on the model alone, where a program can be long and its sizes chosen freely."""

from collections import Counter

from ir_opt.passes.fit.recompute import Recomputation
from ir_opt.passes.fit.tasks import Access, Buffer, Program, Task


class Model:
    """Strings stand for the ops and values, of which recomputation asks nothing."""

    def __init__(self):
        self._tasks, self._sizes = [], {}

    def make(self, name, size, *inputs, work=1):
        buffer = Buffer(name, is_movable=True)
        self._sizes[buffer] = size
        accesses = [*(Access(each, False, each.root) for each in inputs), Access(buffer, True, name)]
        self._tasks.append(Task(name, accesses, work=work, is_structured=True))
        return buffer

    def chain(self, name, size, length):
        buffer = self.make(name, size)
        for _ in range(length - 1):
            buffer = self.make(name, size, buffer)
        return buffer

    def peak(self):
        self._peak = range(len(self._tasks), len(self._tasks) + 1)
        self.make("peak", 10**6)
        self.make("past the peak", 1)

    def recomputed(self):
        """The names of the tasks after the peak."""
        program = Recomputation(Program(self._tasks, self._sizes), self._peak).run(10**9, 10**9)
        names = [task.op for task in program.tasks]
        return names[names.index("past the peak") + 1 :]


def test_the_first_input_goes_first_where_a_chain_reaches_its_limit():
    """The order of a set follows addresses, so one program might pass by chance."""
    for first, second in [("a", "b"), ("b", "a")] * 20:
        model = Model()
        inputs = {name: model.chain(name, 400, 20) for name in "ab"}
        both = model.make("both", 1000, inputs[first], inputs[second])
        model.peak()
        model.make("use", 1, both)
        assert Counter(model.recomputed()) == {first: 20, second: 11, "both": 1, "use": 1}


def test_many_copies_before_one_op_keep_their_order():
    """More than a float has bits. The cheapest go first, so the input comes last, and must go before the others."""
    model = Model()
    cheap = [model.make("cheap", 100) for _ in range(80)]
    source = model.make("source", 100, work=1000)
    derived = model.make("derived", 100, source, work=10)
    model.peak()
    model.make("use", 1, *cheap, derived)
    model.make("last use", 1, source)
    assert model.recomputed() == [*["cheap"] * 80, "source", "derived", "use", "last use"]

"""The external functions: the printers of MLIR's runtime, and those that `library.toml` declares."""

from itertools import product, repeat

from differential.oracle.machine import Semantics, defined
from differential.oracle.memory import View
from differential.oracle.scalars import bits

FUNCTIONS = Semantics()


@FUNCTIONS("printI64")
def _print_number(machine, call, value):
    machine.output.append(defined(value))


@FUNCTIONS("printMemrefI64 random_print")
def _print(machine, call, view):
    machine.output += map(defined, view.read())


@FUNCTIONS("random_show")
def _show(machine, call, view):
    machine.output += (bits(defined(value)) for value in view.read())


@FUNCTIONS("random_noise")
def _noise(machine, call, seed, view):
    def element(indices):
        mixed = seed
        for index in indices:
            mixed = mixed * 31 + index
        return (mixed * mixed % 1009 - 400) / 499

    view.write(map(element, product(*map(range, view.sizes))))


@FUNCTIONS("random_view")
def _view(machine, call, view):
    return [view]


@FUNCTIONS("random_front")
def _front(machine, call, view):
    return [View(view.allocation, (1,))]


@FUNCTIONS("random_either")
def _either(machine, call, condition, if_true, if_false):
    return [if_true if defined(condition) else if_false]


@FUNCTIONS("random_duplicate")
def _duplicate(machine, call, source):
    view = machine.memory.allocate(call.result.name, "heap", source.sizes)
    view.write(source.read())
    return [view]


@FUNCTIONS("random_free")
def _free(machine, call, view):
    machine.memory.free(view)


@FUNCTIONS("random_keep")
def _keep(machine, call, key, view):
    machine.kept[key] = view


@FUNCTIONS("random_print_kept")
def _print_kept(machine, call, key):
    _print(machine, call, machine.kept[key])


@FUNCTIONS("random_fill")
def _fill(machine, call, value, view):
    view.write(repeat(value))


@FUNCTIONS("random_set_front")
def _set_front(machine, call, value, view):
    view.write([value])


@FUNCTIONS("random_copy")
def _copy(machine, call, source, target):
    """Clears the target first, as a function that overwrites it may."""
    target.write(repeat(0))
    target.write(source.read())

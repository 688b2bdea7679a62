"""Statements that call the external functions of `library.toml`.

A function has one signature in a module, so each program has one type of buffer for its library.
"""

from differential.generator.compute import show
from differential.generator.model import Escape, MemRef, commas


def _call(scope, name, parameters, arguments, result=None):
    """Never indirect, since a declaration describes calls by name."""
    type = f"({commas(parameters)}) -> ({result or ''})"
    scope.module.declare(f"func.func private @random_{name}{type}")
    text = f"func.call @random_{name}({commas(arguments)}) : {type}"
    return scope.value(text) if result else scope.emit(text)


def _any(scope, *apart_from):
    type, roots = scope.style.library_type, {root for buffer in apart_from for root in buffer.roots}
    return scope.pick(lambda buffer: buffer.type == type and buffer.roots.isdisjoint(roots)) or scope.allocate(type)


def _source(scope):
    buffer = _any(scope)
    scope.initialize(buffer.roots)
    return buffer


def view(scope, source=None):
    """Of all the buffer, or of its first element. The declarations do not say which."""
    source = source or _any(scope)
    if source.type != scope.style.library_type:
        return None
    is_part = source.type.has_known_sizes and scope.chance(0.3)
    name, type = ("front", MemRef((1,))) if is_part else ("view", source.type)
    return scope.add(_call(scope, name, [source.type], [source], type), type, source.roots)


def either(scope):
    a = _any(scope)
    b = _any(scope, a)
    chosen = _call(scope, "either", ["i1", a.type, b.type], [scope.condition(), a, b], a.type)
    scope.add(chosen, a.type, a.roots | b.roots)


def duplicate(scope):
    source = _source(scope)
    scope.own(_call(scope, "duplicate", [source.type], [source], source.type), source.type)


def dealloc(scope, buffer):
    _call(scope, "free", [buffer.type], [buffer])


def free(scope):
    if owner := scope.recent([o for o in scope.movable_owners() if o.buffer.type == scope.style.library_type]):
        dealloc(scope, owner.buffer)
        scope.disown(owner)


def keep(scope):
    """The library keeps it under a key, and prints it when given that key."""
    buffer, key = _source(scope), scope.module.number()
    _call(scope, "keep", ["index", buffer.type], [scope.constant(key), buffer])

    def use(scope, roots):
        _call(scope, "print_kept", ["index"], [scope.constant(key)])

    scope.escapes.append(Escape(use, buffer.roots))


def read(scope):
    source = _source(scope)
    _call(scope, "print", [source.type], [source])


def write(scope):
    """All of a buffer, or its first element."""
    target = _any(scope)
    match scope.one_of("fill", "copy", *["set_front"] * target.type.has_known_sizes):
        case "copy":
            source = _any(scope, target)
            scope.initialize(source.roots)
            _call(scope, "copy", [source.type, target.type], [source, target])
            scope.overwritten(target)
        case name:
            _call(scope, name, ["i64", target.type], [scope.scalar(), target])
            if name == "fill":
                scope.overwritten(target)
    if scope.chance(scope.style.curiosity):
        show(scope, target)

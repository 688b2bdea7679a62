"""Shrinks a program on which a pass fails."""

from contextlib import suppress
from itertools import count

from differential.check import Mismatch, Subject
from differential.lifetimes import leaks
from differential.oracle import Fault
from ir_opt import MLIRError, Module
from ir_opt.ir.rewriter import clone_operation


def _erase_with_users(op):
    for result in op.results:
        while result.users:
            _erase_with_users(next(iter(result.users)))
    op.erase()


def _bypass(op):
    """Its users take an operand of the same type instead."""
    for result in op.results:
        for operand in op.operands:
            if operand.type == result.type:
                result.replace_all_uses_with(operand)
    op.erase()


def _failure(module, pass_name, subject, may_leak=True):
    try:
        module.operation.verify()
        if may_leak or not leaks(module):
            subject(module).check(pass_name)
    except Mismatch as mismatch:
        return mismatch
    except (Fault, MLIRError, KeyError):  # The edit broke the program, or took away its entry.
        return None


def _edited(module, number, edit):
    """A copy, or None if the edit does not apply. Raises `IndexError` past the last op."""
    module = Module(clone_operation(module.operation))
    op = list(module.operation.walk())[1:][number]
    with suppress(MLIRError):
        edit(op)
        return module


def reduce(text, pass_name, subject=Subject):
    """A program from which no op can be taken and leave the same kind of mismatch, and that mismatch."""
    module = Module.parse(text)
    mismatch = _failure(module, pass_name, subject)
    may_leak = leaks(module)  # A leak that only the reduction brings would hide the cause.
    while True:
        before = module
        for edit in _erase_with_users, _bypass:
            with suppress(IndexError):
                for number in count():
                    while smaller := _edited(module, number, edit):
                        found = _failure(smaller, pass_name, subject, may_leak)
                        if not found or found.kind != mismatch.kind:
                            break
                        module, mismatch = smaller, found
        if module is before:
            return str(module), mismatch

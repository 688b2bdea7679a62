"""Which ops a pass may treat as a mere free, view or computation: none that does anything besides."""

import pytest

from ir_opt import Effects, Module, Trait, register_op
from ir_opt.ir.effects import effects_of
from ir_opt.ir.interfaces import Asynchronous, Wait

KINDS = {"only_frees": {"frees": [0]}, "is_pure_view": {"views": [0]}}
BESIDES = {
    "reads": [1],
    "writes": [1],
    "overwrites": [1],
    "keeps": [1],
    "allocates": [1],
    "barrier": True,
}
TYPE = "(!b, !b) -> (!b, !b)"


def effects_in(op):
    text = f"""!b = memref<4xf32>
    func.func private @effects_view{TYPE}
    func.func @f(%a: !b, %b: !b) {{
      "acme.holder"() ({{ {op} }}) : () -> ()
      return
    }}"""
    holder = Module.parse(text).body.last.regions[0].blocks[0].first
    return effects_of(holder.regions[0].blocks[0].first)


def declared(name, *interfaces, traits=Trait.NONE, region=""):
    register_op(f"effects.{name}", *interfaces, traits=traits)
    return effects_in(f'%r:2 = "effects.{name}"(%a, %b) {region} : {TYPE}')


@pytest.mark.parametrize("kind", KINDS)
def test_by_itself(kind):
    assert getattr(declared(kind, Effects(**KINDS[kind])), kind)


@pytest.mark.parametrize("key", BESIDES)
@pytest.mark.parametrize("kind", KINDS)
def test_with_another_effect(kind, key):
    assert not getattr(declared(f"{kind}_{key}", Effects(**KINDS[kind], **{key: BESIDES[key]})), kind)


@pytest.mark.parametrize("kind", KINDS)
def test_with_a_region_or_a_wait(kind):
    effects = Effects(**KINDS[kind])
    assert not getattr(declared(f"{kind}_region", effects, region="({})"), kind)
    assert not getattr(declared(f"{kind}_wait", effects, Wait(tokens=[1])), kind)


def test_a_free_that_returns_an_alias_or_ends_its_block():
    both = declared("frees_and_views", Effects(frees=[1], views=[0]))
    assert not both.only_frees and not both.is_pure_view
    assert not declared("frees_and_aliases", Effects(frees=[0], aliases=[1])).only_frees
    assert not declared("frees_and_ends", Effects(frees=[0]), traits=Trait.TERMINATOR).only_frees


def test_a_view_that_is_a_call_or_asynchronous():
    register_op("@effects_view", Effects(views=[0]))
    call = effects_in(f"%r:2 = func.call @effects_view(%a, %b) : {TYPE}")
    assert call.viewed is call.op.operands[0] and not call.is_pure_view
    assert not declared("late_view", Effects(views=[0]), Asynchronous()).is_pure_view


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        ("%r = memref.rank %a : !b", True),
        ("%r = memref.extract_aligned_pointer_as_index %a : !b -> index", True),
        ("%r = memref.alloc() : !b", False),
        ("memref.dealloc %a : !b", False),
        ("memref.copy %a, %b : !b to !b", False),
        ("%r = gpu.wait async", False),
    ],
)
def test_what_may_be_dropped(op, expected):
    assert effects_in(op).is_pure == expected


def test_a_declared_op_may_do_what_concerns_no_buffer():
    assert not declared("prints", Effects()).is_pure

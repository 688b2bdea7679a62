"""A blob goes where its op goes."""

import re

import pytest

from ir_opt import Attribute, InsertionPoint, Module, Operation, PatternRewriter, structurally_equal

ONE, TWO, THREE = (f'"0x04000000{n}000000"' for n in ("A1", "B2", "C3"))
VALUE = "dense_resource<w> : tensor<1xi32>"
HOLDERS = {
    "global": "memref.global constant @g : memref<1xi32> = dense_resource<w>",
    "constant": f"%c = arith.constant {VALUE}",
    "generic": f'"my.op"() <{{value = {VALUE}}}> : () -> ()',
    "nested attribute": f'"my.op"() {{all = [{{value = {VALUE}}}]}} : () -> ()',
    "alias": f'#a = {VALUE}\n"my.op"() {{value = #a}} : () -> ()',
    "dialect attribute": f'"my.op"() {{value = #my.packed<"dense_resource<w>", {VALUE}>}} : () -> ()',
    "type": f'%t = "my.op"() : () -> tensor<1xi32, {VALUE}>',
    "opaque": f"my.op {VALUE}",
    "opaque dictionary": 'my.op {value = dense_resource< "w" > : tensor<1xi32>}',
    "region": f"func.func @g() {{\n%c = arith.constant {VALUE}\nreturn\n}}",
}


def section(**blobs):
    entries = ", ".join(f"{key}: {blob}" for key, blob in blobs.items())
    return f"\n{{-# dialect_resources: {{ builtin: {{ {entries} }} }} #-}}\n"


def weights(name, blob, key="w"):
    text = f"memref.global constant @{name} : memref<1xi32> = dense_resource<{key}>"
    return Module.parse(text + (section(**{key: blob}) if blob else ""))


def first(module):
    return module.body.operations[0]


def blobs_in(ir):
    """The blob of each mention in the printed text, in order."""
    text = str(ir)
    entries = re.findall(r'(\w+): ("0x\w+")', text)
    assert len(entries) == len(dict(entries))
    return [dict(entries).get(key) for key in re.findall(r'(?<!")dense_resource<(\w+)>', text)]


@pytest.mark.parametrize("holder", HOLDERS)
class TestEachWayToHoldOne:
    def parse(self, holder, blob):
        return Module.parse(HOLDERS[holder] + section(w=blob, unused=THREE))

    def test_a_move_never_takes_the_blob_of_another_module(self, holder):
        target = weights("own", TWO)
        target.body.append(first(self.parse(holder, ONE)))
        assert blobs_in(target) == [TWO, ONE]
        assert structurally_equal(Module.parse(str(target)), target)

    def test_a_clone_outlives_its_module(self, holder):
        source, target = self.parse(holder, ONE), Module.create()
        first(source).clone(InsertionPoint(target.body))
        source.operation.erase()
        assert blobs_in(target) == [ONE] and THREE not in str(target)

    def test_a_lone_op_prints_its_blobs(self, holder):
        op = first(self.parse(holder, ONE))
        assert blobs_in(op) == [ONE] and THREE not in str(op)
        assert structurally_equal(first(Module.parse(str(op))), op)

    def test_the_blob_counts_in_equality(self, holder):
        op = first(self.parse(holder, ONE))
        assert structurally_equal(op, first(self.parse(holder, ONE.lower())))
        assert not structurally_equal(op, first(self.parse(holder, TWO)))
        assert not structurally_equal(op, first(Module.parse(HOLDERS[holder])))


def test_mlir_opt_finds_each_blob(mlir_opt):
    target = weights("a", ONE)
    for name, blob, key in ("b", TWO, "w"), ("c", THREE, "w_1"), ("d", TWO, "w"), ("e", ONE, "w"):
        target.body.append(first(weights(name, blob, key)))
    assert blobs_in(mlir_opt(str(target))) == [ONE, TWO, THREE, TWO, ONE]
    assert str(target).count('"0x') == 3


def test_an_elided_blob_stays_elided_and_a_module_keeps_its_keys():
    target = weights("a", ONE)
    target.body.append(first(weights("b", None)))
    assert blobs_in(target) == [ONE, None]
    target = weights("a", None)
    first(weights("b", ONE)).move_before(first(target))
    assert blobs_in(target) == [ONE, None] and "@a : memref<1xi32> = dense_resource<w>" in str(target)


def test_an_alias_of_the_same_name_and_text_is_not_the_same():
    target = Module.parse(HOLDERS["alias"] + section(w=ONE))
    target.body.append(first(Module.parse(HOLDERS["alias"] + section(w=TWO))))
    assert blobs_in(target) == [ONE, TWO]


def test_an_attribute_takes_its_blob_along_and_a_parsed_one_names_that_of_the_module():
    target = weights("a", ONE)
    values = first(weights("b", TWO)).attributes["initial_value"], Attribute.parse(VALUE)
    for value in values:
        Operation.create("my.op", attributes={"value": value}, ip=InsertionPoint(target.body))
    assert blobs_in(target) == [ONE, TWO, ONE]
    assert values[0] != first(target).attributes["initial_value"]


def test_a_key_counts_only_where_there_is_no_blob():
    assert structurally_equal(weights("a", ONE, "v"), weights("a", ONE, "w"))
    assert structurally_equal(weights("a", None), weights("a", None))
    assert not structurally_equal(weights("a", None, "v"), weights("a", None, "w"))


def test_a_long_blob_is_compared_to_its_end():
    zeros = '"0x' + "0" * 200_000
    assert not structurally_equal(weights("a", zeros + '01"'), weights("a", zeros + '02"'))


SECTIONS = f"""{{-# external_resources: {{ tool: {{ w: "text", flag: true }} }},
  dialect_resources: {{ my: {{ w: {THREE} }}, builtin: {{ "w"  :  {TWO}, unused: {THREE} }} }} #-}}
{{-# dialect_resources: {{ builtin: {{ w: {ONE} }} }} #-}}
"""


def test_sections_are_printed_as_written_and_read_as_mlir_opt_does():
    module = Module.parse(f"{HOLDERS['global']}\n{SECTIONS}")
    assert str(module).endswith(f"}}\n\n{SECTIONS}")
    assert blobs_in(first(module)) == [ONE]
    assert not structurally_equal(module, Module.parse(str(module).replace('"text"', '"Text"')))


def function(name, value):
    return f"""func.func @{name}() -> tensor<1xi32> {{
      %c = arith.constant {value} : tensor<1xi32>
      return %c : tensor<1xi32>
    }}
    """


def test_a_replacement_brings_its_blob_once():
    program = function("f", "dense_resource<w>") + function("g", "dense<1>") + function("h", "dense<1>")
    module = Module.parse(program + section(w=ONE))
    rule = function("pattern", "dense<1>") + function("replacement", "dense_resource<w>") + section(w=TWO)
    assert PatternRewriter.parse(rule).apply(module) == 2
    assert blobs_in(module) == [ONE, TWO, TWO] and str(module).count(TWO) == 1


@pytest.mark.parametrize(("blobs", "left"), [({"w": TWO}, [ONE]), ({"w": THREE}, [ONE, TWO]), ({}, [TWO])])
def test_a_pattern_matches_by_blob_or_by_key_if_it_has_none(blobs, left):
    program = function("f", "dense_resource<w>") + function("g", "dense_resource<v>")
    module = Module.parse(program + section(w=ONE, v=TWO))
    rule = function("pattern", "dense_resource<w>") + function("replacement", "dense<0>") + section(**blobs)
    PatternRewriter.parse(rule).apply(module)
    assert blobs_in(module) == left


def test_an_alias_given_to_a_rule_brings_its_blob():
    module = Module.parse(function("f", "dense<1>") + section(w=ONE))
    rule = function("pattern", "dense<1>") + function("replacement", "#new").replace("#new : tensor<1xi32>", "#new")
    PatternRewriter.parse(rule, {"#new": first(weights("a", TWO)).attributes["initial_value"]}).apply(module)
    assert blobs_in(module) == [TWO]

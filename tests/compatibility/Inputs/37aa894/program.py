"""A user's program, written against this release's documented API."""

from dataclasses import dataclass, field

import ir_opt
from ir_opt import Allocation, Effects, InsertionPoint, Module, Operation, Pass, PassContext, PassManager


@ir_opt.register_pass
@dataclass(frozen=True)
class CountFrees(Pass):
    """Count the ops that free."""

    name = "count-frees"

    weight: int = field(default=1, metadata={"help": "What each counts for."})

    def run(self, function, context):
        for op in function.walk():
            if (effects := op.interface(Effects)) and effects.frees:
                context.statistics["frees"] += self.weight
        context.cache[CountFrees] = function


ir_opt.load_plugins()
ir_opt.load_ops("ops.toml")
ir_opt.register_op(
    "pool.take",
    Allocation(free="pool.give", hoists_out_of_loops=True),
    signature="-> buffer: memref",
    syntax="attrs : type($buffer)",
)
ir_opt.register_op("pool.give", Effects(frees=[0]))
ir_opt.register_op("pool.times", Effects(), ir_opt.RegionFlow(ir_opt.Repetition.LOOP))
ir_opt.register_op("pool.next", Effects(), traits=ir_opt.Trait.TERMINATOR)

module = Module.parse("""
func.func @main(%x: f32) -> f32 {
  "pool.times"() ({
    %a = pool.take : memref<64xf32>
    pool.give %a
    "pool.next"() : () -> ()
  }) : () -> ()
  %y = arith.addf %x, %x : f32
  return %y : f32
}""")
PassManager.parse("builtin.module(func.func(buffer-loop-hoisting,count-frees{weight=2}))").run(module)
PassManager([CountFrees()]).run(module.operation)
context = PassContext(None)
CountFrees(weight=3).run_on_module(module.operation, context)
print(dict(context.statistics))

function = module.body.operations[0]
entry = function.regions[0].blocks[0]
f32 = ir_opt.F32Type.get()
with InsertionPoint.at_block_begin(entry), ir_opt.Location.unknown():
    Operation.create("arith.constant", [f32], attributes={"value": ir_opt.FloatAttr.get(f32, 2.0)})
rule = ir_opt.PatternRewriter.parse(
    """
func.func @pattern(%x: !t) -> !t { %r = arith.addf %x, %x : !t
  return %r : !t }
func.func @replacement(%x: !t) -> !t { %r = arith.negf %x : !t
  return %r : !t }""",
    aliases={"!t": "f32"},
)
print(rule.apply(module))
rewriter, mapping = ir_opt.Rewriter(InsertionPoint(module.body), ir_opt.Listener()), ir_opt.IRMapping()
copy = rewriter.clone(function, mapping)
print(ir_opt.structurally_equal(copy, function))
rewriter.erase_op(copy)
try:
    copy.verify()
except ir_opt.MLIRError as error:
    print(error)
print([op.name for op in function.walk()])

"""The bytes of a buffer, against what the code that mlir-opt generates asks for."""

import re
import shutil
import subprocess

import pytest

from ir_opt import Module, PassManager, Type
from ir_opt.ir.data_layout import buffer_bytes

X86_64 = "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128"
ELEMENTS = """i1 i4 i8 i9 i24 si33 ui48 i64 i65 i129 i300 index f4E2M1FN f8E5M2 bf16 f32 f64 f80 f128
    complex<f16> complex<f80> complex<i24> vector<f32> vector<3xf32> vector<64xi1> vector<9xi1> vector<5xi4>
    vector<3xi24> vector<3xf80> vector<3x5xf16> vector<2x3x3xindex> vector<100xf64>
    memref<f32> memref<?x4xi8> memref<*xf32>""".split()
LAYOUTS = [
    "strided<[20, 1], offset: 5>",
    "strided<[1, 16]>",
    "affine_map<(d0, d1) -> (d1, d0)>",
    "affine_map<(d0, d1) -> (d0, d1, 3)>",
    "affine_map<(d0, d1) -> (d0 * 32 + d1 * 2 + 7)>",
    "affine_map<(d0, d1) -> (9 - d0, d1 ceildiv 4)>",
    "affine_map<(d0, d1) -> (d0 floordiv 4, d1 floordiv 8, d0 mod 4, d1 mod 8)>",
]
TYPES = [f"memref<10x{element}>" for element in ELEMENTS] + [f"memref<10x6xi24, {layout}>" for layout in LAYOUTS]
TARGETS = [
    f'llvm.data_layout = "{X86_64}"',
    f'llvm.data_layout = "{X86_64}", dlti.dl_spec = #dlti.dl_spec<index = 32 : i32>',
    f'llvm.data_layout = "{X86_64}", dlti.dl_spec = #dlti.dl_spec<#dlti.dl_entry<index, 16>>',
    'llvm.data_layout = "e-p:32:32-i64:32:64-i128:64-f80:32"',
    """dlti.dl_spec = #dlti.dl_spec<index = 32, !llvm.ptr = dense<32> : vector<4xi64>,
        i64 = dense<[32, 64]> : vector<2xi64>, i128 = dense<64> : vector<2xi64>, f80 = dense<32> : vector<2xi64>>""",
]


def spec(entries):
    return f"dlti.dl_spec = #dlti.dl_spec<{entries}>"


def program(types, target=""):
    functions = (f"func.func @f{n}() {{\n%a = memref.alloca() : {type}\nreturn\n}}\n" for n, type in enumerate(types))
    return f"module attributes {{{target}}} {{\n{''.join(functions)}}}"


def sizes(text):
    ops = [op for op in Module.parse(text).operation.walk() if op.name == "memref.alloca"]
    return [buffer_bytes(op.result.type, op) for op in ops]


def run(tool, *flags, text):
    if not shutil.which(tool):
        pytest.skip(f"needs {tool}")
    return subprocess.run([tool, *flags], input=text, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("target", TARGETS)
def test_sizes_are_those_of_the_lowering(mlir_opt, target):
    # With an alignment of 1, the lowering asks for one byte more than the buffer, whatever its elements.
    text = program(TYPES, target).replace("alloca()", "alloc() {alignment = 1}")
    flags = "--normalize-memrefs --finalize-memref-to-llvm --convert-func-to-llvm --reconcile-unrealized-casts"
    code = run("mlir-translate-22", "--mlir-to-llvmir", text=mlir_opt(text, *flags.split()))
    folded = run("opt-22", "-S", "-passes=instcombine", "--disable-builtin=malloc", text=code)
    asked = [int(size) - 1 for size in re.findall(r"call ptr @malloc\(i\d+ (\d+)\)", folded)]
    assert dict(zip(TYPES, sizes(program(TYPES, target)), strict=True)) == dict(zip(TYPES, asked, strict=True))


@pytest.mark.parametrize("target", ["", spec("index = 32 : i32")])
@pytest.mark.parametrize("limit", [10, 20, 30, 40, 80, 100, 160, 320, 640])
def test_promotion_keeps_the_limit_of_mlir_opt(mlir_opt, target, limit):
    types = [f"memref<10x{element}>" for element in ELEMENTS if not element.startswith(("memref", "vector<f32"))]
    text = program(types, target).replace("alloca", "alloc")
    pipeline = f"builtin.module(func.func(promote-buffers-to-stack{{max-alloc-size-in-bytes={limit}}}))"
    module = Module.parse(text)
    PassManager.parse(pipeline).run(module)
    kinds = re.compile(r"memref\.alloc.*")
    assert kinds.findall(str(module)) == kinds.findall(mlir_opt(text, f"--pass-pipeline={pipeline}"))


def test_the_default_target_is_x86_64():
    assert sizes(program(TYPES)) == sizes(program(TYPES, TARGETS[0]))


def test_the_nearest_entry_for_a_type_counts():
    inner = program(["memref<10xindex>"], spec("f80 = dense<32> : vector<2xi64>")) + program(
        ["memref<10xindex>"], spec("index = 8")
    )
    text = f"#spec = #dlti.dl_spec<index = 32 : i32>\nmodule attributes {{dlti.dl_spec = #spec}} {{ {inner} }}"
    assert sizes(text) == [40, 10]


@pytest.mark.parametrize(
    ("type", "size"),
    [
        ("i24", 4),
        ("vector<3xf32>", 16),
        ("tensor<3xf80>", 48),
        ("memref<64xf32>", 256),
        ("memref<0x4xf32, strided<[8, 1], offset: 3>>", 0),
        ("memref<4x4xf32, strided<[?, ?], offset: ?>>", 64),
        ("memref<4xf32, affine_map<(d0)[s0] -> (d0 + s0)>>", 16),
        ("memref<4xf32, affine_map<(d0) -> (d0 floordiv 0)>>", 16),
        ("memref<?xf32>", None),
        ("memref<*xf32>", None),
        ("memref<4xvector<[4]xf32>>", None),
        ("memref<4x!my.type>", None),
    ],
)
def test_size_in_bytes(type, size):
    assert Type.parse(type).size_in_bytes == size


def test_a_shape_gives_the_dynamic_sizes():
    tiled = Type.parse("memref<?xf32, affine_map<(d0) -> (d0 floordiv 4, d0 mod 4)>>")
    assert buffer_bytes(tiled, shape=[10]) == 48

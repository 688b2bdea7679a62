"""MLIR's own tools vouch for the generator and the oracle, and write programs in other styles."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from differential import tensors
from differential.check import LIVENESS, PASSES, Subject
from differential.generator import INPUTS, generate
from differential.generator.scope import PARAMETERS
from differential.oracle import execute
from ir_opt import Module

SEPARATOR = "// -----\n"
RUNNER = shutil.which("mlir-runner-22")
needs_runner = pytest.mark.skipif(RUNNER is None, reason="needs mlir-runner-22 (Debian: mlir-22-tools)")
LOWERING = """--bufferization-lower-deallocations --convert-bufferization-to-memref --expand-realloc
    --convert-linalg-to-loops --convert-vector-to-scf=full-unroll --convert-vector-to-llvm
    --expand-strided-metadata --lower-affine
    --async-to-async-runtime --convert-scf-to-cf --canonicalize --convert-async-to-llvm
    --convert-to-llvm --reconcile-unrealized-casts""".split()


# The functions of library.toml, for the runner. TYPE is the type of buffer that a program gives them.
PRINT = """%u = memref.cast %a : TYPE to memref<*xi64>
    func.call @printMemrefI64(%u) : (memref<*xi64>) -> ()"""
FRONT = "%f = memref.reinterpret_cast %a to offset: [0], sizes: [1], strides: [1] : TYPE to memref<1xi64>"
KEPT = "%kept = memref.get_global @kept : memref<1000xTYPE>"
DEFINITIONS = {
    "view": "(%a: TYPE) -> TYPE { return %a : TYPE }",
    "front": f"(%a: TYPE) -> memref<1xi64> {{ {FRONT} return %f : memref<1xi64> }}",
    "either": "(%c: i1, %a: TYPE, %b: TYPE) -> TYPE { %s = arith.select %c, %a, %b : TYPE return %s : TYPE }",
    "duplicate": "(%a: TYPE) -> TYPE { %b = bufferization.clone %a : TYPE to TYPE return %b : TYPE }",
    "free": "(%a: TYPE) { memref.dealloc %a : TYPE return }",
    "keep": f"""(%key: index, %a: TYPE) {{ {KEPT} memref.store %a, %kept[%key] : memref<1000xTYPE> return }}
        memref.global "private" @kept : memref<1000xTYPE> = uninitialized""",
    "print_kept": f"(%key: index) {{ {KEPT} %a = memref.load %kept[%key] : memref<1000xTYPE> {PRINT} return }}",
    "print": f"(%a: TYPE) {{ {PRINT} return }}",
    "fill": "(%x: i64, %a: TYPE) { linalg.fill ins(%x : i64) outs(%a : TYPE) return }",
    "set_front": f"(%x: i64, %a: TYPE) {{ {FRONT} linalg.fill ins(%x : i64) outs(%f : memref<1xi64>) return }}",
    "copy": "(%a: TYPE, %b: TYPE) { memref.copy %a, %b : TYPE to TYPE return }",
}


def _for_each_element(parameters, *step):
    """A function that takes `%all`, of any rank. A step has an element `%old` and its `%hash`."""
    lines = ["%rank = memref.rank %all : memref<*xf64>"]
    for rank in range(1, 6):
        type = f"memref<{'?x' * rank}f64, strided<{['?'] * rank}, offset: ?>>".replace("'", "")
        loops, kinds = ", ".join(f"d{d}" for d in range(rank)), ", ".join(['"parallel"'] * rank)
        lines += [
            f"%c{rank} = arith.constant {rank} : index",
            f"%is{rank} = arith.cmpi eq, %rank, %c{rank} : index",
            f"scf.if %is{rank} {{ %a = memref.cast %all : memref<*xf64> to {type}",
            f"linalg.generic {{indexing_maps = [affine_map<({loops}) -> ({loops})>], iterator_types = [{kinds}]}}",
            f"outs(%a : {type}) {{ ^bb0(%old: f64): %hash0 = arith.constant 0 : index",
            *(f"%i{d} = linalg.index {d} : index" for d in range(rank)),
            *(f"%hash{d + 1} = affine.apply affine_map<(h, i) -> (h * 31 + i)>(%hash{d}, %i{d})" for d in range(rank)),
            *(line.replace("%hash", f"%hash{rank}").replace("SCALE", str(31**rank)) for line in step),
            "} }",
        ]
    return "\n".join([f"({parameters}) {{", *lines, "return }"])


TENSOR_DEFINITIONS = {
    "show": _for_each_element(
        "%all: memref<*xf64>",
        "%bits = arith.bitcast %old : f64 to i64",
        "func.call @printI64(%bits) : (i64) -> ()",
        "linalg.yield %old : f64",
    )
    + "\nfunc.func private @printI64(i64)",
    "noise": _for_each_element(
        "%seed: index, %all: memref<*xf64>",
        "%mixed = affine.apply affine_map<(s, h) -> (s * SCALE + h)>(%seed, %hash)",
        "%square = arith.muli %mixed, %mixed : index",
        "%rest = affine.apply affine_map<(x) -> (x mod 1009 - 400)>(%square)",
        "%integer = arith.index_cast %rest : index to i64",
        "%float = arith.sitofp %integer : i64 to f64",
        "%divisor = arith.constant 499.0 : f64",
        "%new = arith.divf %float, %divisor : f64",
        "linalg.yield %new : f64",
    ),
}


def with_library(text):
    """Gives a body to each function of the library."""
    if "@random_noise" in text:
        return re.sub(r"(private @random_(\w+)).*", lambda m: m[1] + TENSOR_DEFINITIONS[m[2]], text)
    if type := re.search(r"@random_.*?(memref<.*?>)", text):
        text = re.sub(r"(private @random_(\w+)).*", lambda m: m[1] + DEFINITIONS[m[2]].replace("TYPE", type[1]), text)
    return text


def with_main(text):
    """Adds a function that calls `@entry` with each input."""
    types, lines = list(PARAMETERS.values()), []
    for row, arguments in enumerate(INPUTS):
        names = [f"%a{row}_{column}" for column in range(len(types))]
        lines += map("{} = arith.constant {} : {}".format, names, arguments, types)
        lines.append(f"func.call @entry({', '.join(names)}) : ({', '.join(types)}) -> ()")
    return "\n".join([text, "func.func @main() {", *lines, "return", "}"])


def run_compiled(text, mlir_opt):
    """The numbers that the program prints."""
    libraries = Path(RUNNER).resolve().parents[1] / "lib"
    names = "runner_utils", "c_runner_utils", "async_runtime"
    shared = ",".join(str(min(libraries.glob(f"libmlir_{name}.so*"))) for name in names)
    # printI64 ends no line, so a second call does.
    text = re.sub(r"func.call @printI64.*", r"\g<0>\nfunc.call @printNewline() : () -> ()", with_library(text))
    lowered = mlir_opt(text + "\nfunc.func private @printNewline()", *LOWERING)
    command = [RUNNER, "-O0", "--entry-point-result=void", f"--shared-libs={shared}"]
    result = subprocess.run(command, input=lowered, capture_output=True, text=True, timeout=60)
    assert result.returncode == 0, result.stderr
    # Of an empty buffer, the runtime prints an element that is not there.
    printed = re.sub(r"Unranked.*sizes = \[(\d+, )?0\b.*\n(\[[^]]*\][], \n]*)+|Unranked.*", "", result.stdout)
    return [int(number) for number in re.findall(r"-?\d+", printed)]


@pytest.mark.parametrize("generate", [generate, tensors.generate], ids=["control", "tensor"])
def test_mlir_opt_accepts_the_programs(generate, mlir_opt):
    printed = mlir_opt(SEPARATOR.join(map(generate, range(200))), "--split-input-file")
    assert printed.count("func.func @entry") == 200


def test_mlir_opt_accepts_what_the_passes_write(mlir_opt):
    """It has rules for affine ops that ir-opt's verifier does not check."""
    subjects = [Subject(text) for text in map(generate, range(30)) if "affine." in text]
    outputs = [str(module) for subject in subjects for name in PASSES if (module := subject.transformed(name))]
    assert mlir_opt(SEPARATOR.join(outputs), "--split-input-file").count("func.func @entry") == len(outputs) > 10


def test_mlir_opt_accepts_what_the_passes_make_of_tensor_programs(mlir_opt):
    modules = (Subject(tensors.generate(seed)).transformed("minimize-peak-memory") for seed in range(30))
    outputs = [str(module) for module in modules if module]
    assert mlir_opt(SEPARATOR.join(outputs), "--split-input-file").count("func.func @entry") == len(outputs) > 20


def seeds_that_hold(generate, *words):
    """Few, since each takes a compilation: the programs that hold the most words not yet seen."""
    held = {seed: {word for word in words if word in text} for seed, text in enumerate(map(generate, range(300)))}
    missing, seeds = set(words), []
    while missing:
        seeds.append(max(held, key=lambda seed: len(held[seed] & missing)))
        assert held[seeds[-1]] & missing, f"no program holds {missing}"
        missing -= held[seeds[-1]]
    return seeds


def compare_with_compiled(generate, words, mlir_opt):
    for seed in seeds_that_hold(generate, *words):
        text = with_main(generate(seed))
        (outcome,) = execute(Module.parse(text).operation, entry="main")
        assert outcome.output == run_compiled(text, mlir_opt), f"seed {seed}"


@needs_runner
def test_the_oracle_prints_what_compiled_code_prints(mlir_opt):
    loops = "affine.for", "affine.if", "affine.apply", "affine.parallel", "scf.reduce", "scf.forall", "scf.while"
    calls = (f"call @random_{name}(" for name in DEFINITIONS)
    others = "async.execute", "bufferization.dealloc", "linalg.matmul"
    compare_with_compiled(generate, [*loops, *calls, *others], mlir_opt)


@needs_runner
def test_the_oracle_rounds_as_compiled_code_does(mlir_opt):
    ops = "linalg.reduce", "linalg.transpose", "linalg.broadcast", "linalg.index", "linalg.batch_matmul"
    views = "memref.expand_shape", "memref.collapse_shape", "memref.transpose", "permutation_map", "in_bounds = [false"
    others = "linalg.conv_2d_n", "linalg.depthwise", "linalg.pooling", "scf.parallel", "f32", "iter_args"
    compare_with_compiled(tensors.generate, [*ops, *views, *others], mlir_opt)


@pytest.mark.parametrize(
    "flag", ["--mlir-print-op-generic", "--ownership-based-buffer-deallocation", "--buffer-deallocation-pipeline"]
)
def test_passes_on_programs_that_mlir_opt_rewrote(flag, mlir_opt):
    """Its deallocation takes programs with no frees, in which no buffer escapes and control flow is structured."""
    refused = "bufferization.dealloc|realloc|async|unrealized|indirect|memref<memref|pointer|assume_alignment|\\bcf[.]"
    refused += "|@random_|[.]parallel|forall|affine[.]if"  # It knows no declarations; the oracle knows few forms.
    texts = [text for text in map(generate, range(100)) if not re.search(refused, text)]
    if "deallocation" in flag:
        texts = [re.sub(r".*memref.dealloc.*\n", "", text) for text in texts]
    rewritten = mlir_opt(SEPARATOR.join(texts[:8]), "--split-input-file", flag).split(SEPARATOR)
    changed = [Subject(text).check(name) for text in rewritten for name in (LIVENESS, "minimize-peak-memory")]
    assert sum(changed) >= 8


def test_passes_on_tensor_programs_that_mlir_opt_freed(mlir_opt):
    """Its loops carry buffers under flags of its own making."""
    texts = [text for text in map(tensors.generate, range(60)) if "iter_args" in text][:8]
    texts = [re.sub(r".*memref.dealloc.*\n", "", text) for text in texts]
    rewritten = mlir_opt(SEPARATOR.join(texts), "--split-input-file", "--buffer-deallocation-pipeline")
    assert sum(Subject(text).check("minimize-peak-memory") for text in rewritten.split(SEPARATOR)) >= 6

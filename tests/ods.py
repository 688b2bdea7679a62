"""Reads what MLIR's own op definitions (ODS) say, from the installed TableGen files."""

import functools
import json
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

TBLGEN = shutil.which("llvm-tblgen-22")
INCLUDE = Path("/usr/lib/llvm-22/include")
IS_INSTALLED = TBLGEN is not None and (INCLUDE / "mlir/IR/OpBase.td").exists()

# Left out are the dialects that have no buffers: irdl, pdl, pdl_interp, smt, transform and wasmssa.
_FILES = """
    ../IR/BuiltinOps AMDGPU/IR/AMDGPU AMX/AMX Affine/IR/AffineOps Arith/IR/ArithOps ArmNeon/ArmNeon
    ArmSME/IR/ArmSMEOps ArmSME/IR/ArmSMEIntrinsicOps ArmSVE/IR/ArmSVE Async/IR/AsyncOps
    Bufferization/IR/BufferizationOps Complex/IR/ComplexOps ControlFlow/IR/ControlFlowOps EmitC/IR/EmitC
    Func/IR/FuncOps GPU/IR/GPUOps Index/IR/IndexOps LLVMIR/LLVMOps LLVMIR/LLVMIntrinsicOps LLVMIR/NVVMOps
    LLVMIR/ROCDLOps LLVMIR/VCIXOps LLVMIR/XeVMOps Linalg/IR/LinalgOps Linalg/IR/LinalgRelayoutOps
    Linalg/IR/LinalgStructuredOps MLProgram/IR/MLProgramOps MPI/IR/MPIOps Math/IR/MathOps MemRef/IR/MemRefOps
    NVGPU/IR/NVGPUOps OpenACC/OpenACCOps OpenMP/OpenMPOps Ptr/IR/PtrOps Quant/IR/QuantOps SCF/IR/SCFOps
    SPIRV/IR/SPIRVOps Shape/IR/ShapeOps Shard/IR/ShardOps SparseTensor/IR/SparseTensorOps Tensor/IR/TensorOps
    Tosa/IR/TosaOps UB/IR/UBOps Vector/IR/VectorOps X86Vector/X86Vector XeGPU/IR/XeGPUOps
"""


class Group(NamedTuple):
    """One named operand or result."""

    name: str
    type: str
    """The constraint, in words."""
    is_variadic: bool
    effects: frozenset[str]


class Op(NamedTuple):
    name: str
    traits: frozenset[str]
    """With its interfaces, by their C++ names."""
    effects: frozenset[str]
    """Those that name no operand or result."""
    operands: list[Group]
    results: list[Group]
    attributes: list[str]
    regions: int


@functools.cache
def ops():
    """By name."""
    found = {}
    for file in _FILES.split():
        path = INCLUDE / f"mlir/Dialect/{file}.td"
        command = [TBLGEN, "--dump-json", "-I", INCLUDE, "-I", path.parent, path]
        records = _Records(json.loads(subprocess.run(command, capture_output=True, check=True).stdout))
        found |= {op.name: op for op in records.ops()}
    return dict(sorted(found.items()))


class _Records:
    def __init__(self, records):
        self.records = records

    def __getitem__(self, reference):
        return self.records[reference["def"]]

    def ops(self):
        for record in map(self.records.get, self.records["!instanceof"]["Op"]):
            traits = list(self.flattened(record["traits"]))
            arguments = record["arguments"]["args"]
            operands = list(self.groups(arguments))
            yield Op(
                name=f"{self[record['opDialect']]['name']}.{record['opName']}",
                traits=frozenset(trait.get("cppInterfaceName") or trait.get("trait", "") for trait in traits),
                effects=self.effects(effect for trait in traits for effect in trait.get("effects", ())),
                operands=operands,
                results=list(self.groups(record["results"]["args"])),
                attributes=[name for _, name in arguments if all(name != group.name for group in operands)],
                regions=len(record["regions"]["args"]),
            )

    def flattened(self, traits):
        for trait in map(self.__getitem__, traits):
            yield trait
            yield from self.flattened(trait.get("traits", []) + trait.get("baseInterfaces", []))

    def effects(self, references):
        return frozenset(self[each]["effect"].rpartition("::")[2] for each in references if "effect" in self[each])

    def groups(self, arguments):
        for reference, name in arguments:
            record = self[reference]
            constraint = self[record["constraint"]] if "constraint" in record else record
            classes = constraint["!superclasses"]
            if "TypeConstraint" in classes:
                is_variadic = "Variadic" in classes or "Optional" in classes
                effects = self.effects(record.get("decorators", ()))
                yield Group(name or "", constraint["summary"], is_variadic, effects)

"""One file or folder a dialect: a table of its ops, with their syntax and their meaning."""

from importlib import import_module

_NAMES = """
    acc affine amdgpu amx arith arm_sme bufferization builtin cf complex emitc func gpu index linalg llvm math memref
    ml_program mpi nvgpu nvvm omp ptr rocdl scf shape shard sparse_tensor spirv tensor tosa ub vector x86vector
    xegpu xevm
"""
_FILES = {name: name for name in _NAMES.split()} | {"async": "async_"}
_loaded: set[str] = set()


def load(dialect: str) -> None:
    """Called when an op of the dialect is first met, so that a run pays only for what it reads."""
    if dialect in _FILES and dialect not in _loaded:
        _loaded.add(dialect)
        import_module(f"{__name__}.{_FILES[dialect]}")

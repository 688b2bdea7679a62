"""The attributes that a named linalg op has whether or not they are written."""

from ir_opt.ir.attributes import Attribute
from ir_opt.ir.interfaces import ImpliedAttributes

# The loops, and then what the two inputs and the output are indexed by.
_INDEXING = {
    "linalg.matmul": "012 02 21 01",
    "linalg.batch_matmul": "0123 013 032 012",
    "linalg.batch_reduce_matmul": "0123 013 032 12",
}


def _default_maps(op_name: str) -> str:
    loops, *operands = (", ".join(f"d{digit}" for digit in word) for word in _INDEXING[op_name].split())
    return f"[{', '.join(f'affine_map<({loops}) -> ({indices})>' for indices in operands)}]"


def _is_implied(op_name: str, name: str, value: Attribute) -> bool:
    if name == "indexing_maps":
        return op_name in _INDEXING and str(value) == _default_maps(op_name)
    if name in ("strides", "dilations"):
        return str(value).startswith("dense<1> ")
    return name == "linalg.memoized_indexing_maps" or (name, str(value)) == ("cast", "#linalg.type_fn<cast_signed>")


IMPLIED = ImpliedAttributes(_is_implied)

"""Directly inside some upstream ops, the ops of the same dialect are written without their prefix."""

from __future__ import annotations

OWNERS = frozenset(
    """
    async.func builtin.module emitc.do emitc.expression emitc.file emitc.for emitc.func emitc.if emitc.switch func.func
    pdl.pattern pdl.rewrite shape.func shape.function_library transform.foreach transform.sequence
    transform.with_pdl_patterns
    """.split()
)
"""The ops whose dialect is the default in their regions."""

_SHORT_NAMES = {
    "async": "add_to_group await await_all call create_group execute func return yield",
    "emitc": """
        add address_of apply assign bitwise_and bitwise_left_shift bitwise_not bitwise_or bitwise_right_shift
        bitwise_xor call call_opaque cast class cmp conditional constant declare_func dereference div do expression
        field file for func get_field get_global global if include literal load logical_and logical_not logical_or
        member member_of_ptr mul rem return sub subscript switch unary_minus unary_plus variable verbatim yield""",
    "pdl": """
        apply_native_constraint apply_native_rewrite attribute erase operand operands operation pattern range replace
        result results rewrite type types""",
    "shape": """
        add any assuming assuming_all assuming_yield broadcast concat const_shape const_size const_witness
        cstr_broadcastable cstr_eq cstr_require debug_print dim div from_extent_tensor from_extents func
        function_library get_extent index_to_size is_broadcastable max meet min mul num_elements rank reduce return
        shape_eq shape_of size_to_index split_at to_extent_tensor value_as_shape value_of with_shape yield""",
    "transform": """
        alternatives annotate apply_conversion_patterns apply_cse apply_dce apply_licm apply_patterns
        apply_registered_pass cast collect_matching foreach foreach_match get_consumers_of_result get_defining_op
        get_operand get_parent_op get_producer_of_operand get_result get_type include merge_handles named_sequence
        num_associations pdl_match print replicate select sequence split_handle verify with_pdl_patterns yield""",
}
SHORTENED = frozenset(f"{dialect}.{name}" for dialect, names in _SHORT_NAMES.items() for name in names.split())
"""The ops that may lose their prefix. Only this tells one from a keyword of the opaque op before it."""

FULLY_FORMATTED = ("", "builtin", "func")
"""No default dialect, and the two whose ops all have a format. `lexical.SURE_START` knows their short names."""


def default_dialect(op_name: str) -> str | None:
    """In the regions of such an op."""
    return op_name.partition(".")[0] if op_name in OWNERS else None


def short_name(op_name: str, context: str) -> str:
    """As it is printed where `context` is the default dialect."""
    dialect, _, rest = op_name.partition(".")
    return rest if dialect == context and "." not in rest else op_name

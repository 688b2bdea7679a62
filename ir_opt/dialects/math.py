"""The math dialect."""

from ir_opt.dialects.arith import FASTMATH
from ir_opt.dialects.support.table import PURE, STATELESS, Dialect

op, meaning = Dialect("math", STATELESS).op, Dialect("math", STATELESS).meaning

# fmt: off
op("absf acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 floor log log10 log1p "
   "log2 round roundeven rsqrt sin sinh sqrt tan tanh trunc",
   "operand: same(result) -> result: float", "$operand {$fastmath} attrs : type($result)", PURE,
   properties=FASTMATH)
op("atan2 copysign powf", "lhs: same(result), rhs: same(result) -> result: float",
   "$lhs, $rhs {$fastmath} attrs : type($result)", PURE, properties=FASTMATH)
op("fma", "a: same(result), b: same(result), c: same(result) -> result: float",
   "$a, $b, $c {$fastmath} attrs : type($result)", PURE, properties=FASTMATH)
op("fpowi", "lhs: float, rhs: integer -> result: same(lhs)",
   "$lhs, $rhs {$fastmath} attrs : type($lhs), type($rhs)", PURE, properties=FASTMATH)
op("isfinite isinf isnan isnormal", "operand: float -> result: bool(operand)",
   "$operand {$fastmath} attrs : type($operand)", PURE, properties=FASTMATH)
op("absi ctlz cttz ctpop", "operand: same(result) -> result: integer", "$operand attrs : type($result)", PURE)
op("ipowi", "lhs: same(result), rhs: same(result) -> result: integer", "$lhs, $rhs attrs : type($result)", PURE)

meaning("*", PURE)
# fmt: on

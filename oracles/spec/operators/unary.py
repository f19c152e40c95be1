"""Elementwise operators of one tensor."""

from collections.abc import Callable

from ir.elements import describe
from ir.types import Shape
from oracles.spec.accuracy import estimated, exp_units, freed, propagate, relative, with_zero_signs
from oracles.spec.definition import evaluates, operator
from oracles.spec.dot import centred
from oracles.spec.elementwise import OVERFLOW, same_shape
from oracles.spec.lazy import NDArray, np
from oracles.spec.signatures import FLOATS, INTEGERS, table
from oracles.spec.site import Site
from oracles.spec.values import Result, Unsupported, fitted, saturated, tensor, wide, wrapped


def _check_negation(site: Site) -> None:
    """Narrower integers are negated in 32 bits."""
    element = describe(site.elements[0])
    if element.kind == "int" and element.bits >= 32 and element.low in site.data(0):
        site.report(OVERFLOW, f"the negation of {element.low} overflows {site.elements[0]}")


@operator("abs", "unary", table("T -> T", pro_int="i32", int64="i64", **FLOATS))
def absolute(site: Site) -> Shape | None:
    _check_negation(site)
    return same_shape(site)


@evaluates("abs")
def evaluate_abs(site: Site, x: Result) -> Result:
    if x.is_float:
        return with_zero_signs(tensor(x.type.element, np.abs(x.values), x.error), True)
    return fitted(x.type.element, np.abs(wide(x)))


@operator(
    "negate", "unary", table("T A A -> T", pro_int=INTEGERS, int64="i64", **FLOATS), constant=(1, 2)
)
def negate(site: Site) -> Shape | None:
    site.zero_point(1)
    site.zero_point(2)
    _check_negation(site)
    return same_shape(site)


@evaluates("negate")
def evaluate_negate(site: Site, x: Result, input_zp: Result, output_zp: Result) -> Result:
    element = x.type.element
    if x.is_float:
        return with_zero_signs(tensor(element, -x.values, x.error), x.signed_zeros)
    if describe(element).kind == "unsigned":
        raise Unsupported("the negation of an unsigned integer")
    values = output_zp.values.item() - centred(x, input_zp).values
    return (saturated if describe(element).bits in (8, 16) else fitted)(element, values)


operator("bitwise_not", "unary", table("T -> T", pro_int=INTEGERS, int64="i64"))(same_shape)
operator("logical_not", "unary", table("T -> T", any_profile="i1"))(same_shape)


@evaluates("bitwise_not logical_not", also="bb")
def evaluate_not(site: Site, x: Result) -> Result:
    return wrapped(x.type.element, ~x.values)


operator("clz", "unary", table("T -> T", pro_int="i32", int64="i64"))(same_shape)


@evaluates("clz")
def evaluate_clz(site: Site, x: Result) -> Result:
    width = describe(x.type.element).bits
    counts = [
        width - value.bit_length() if value >= 0 else 0 for value in x.values.ravel().tolist()
    ]
    return fitted(x.type.element, np.reshape(counts, x.values.shape))


operator("ceil floor exp log reciprocal rsqrt sin cos", "unary", table("T -> T", **FLOATS))(
    same_shape
)


@evaluates("ceil floor")
def evaluate_whole(site: Site, x: Result) -> Result:
    function = np.ceil if site.op.name == "tosa.ceil" else np.floor
    result = tensor(x.type.element, *propagate(function, x))._replace(leeway=0.5)
    return with_zero_signs(result, (x.values == 0) & x.signed_zeros)


@evaluates("exp")
def evaluate_exp(site: Site, x: Result) -> Result:
    return estimated(
        x, *propagate(np.exp, x), lambda format, x, y: relative(format, y, exp_units(format, x))
    )


@evaluates("log")
def evaluate_log(site: Site, x: Result) -> Result:
    return estimated(x, *propagate(np.log, x), lambda format, x, y: relative(format, y, 5, 0.5))


def _inverse(x: Result, function: Callable[[NDArray], NDArray], ulps: int) -> Result:
    """These have a pole at zero, where the sign of a zero picks the infinity."""
    values, spread = propagate(function, x)
    if x.error is not None or not x.signed_zeros:
        at_pole = np.abs(x.values) <= x.slack
        spread = freed(spread, at_pole & (x.slack > 0) if x.signed_zeros else at_pole)
    return estimated(x, values, spread, lambda format, x, y: ulps * format.ulp(y))


@evaluates("reciprocal")
def evaluate_reciprocal(site: Site, x: Result) -> Result:
    return _inverse(x, np.reciprocal, 1)


@evaluates("rsqrt")
def evaluate_rsqrt(site: Site, x: Result) -> Result:
    return _inverse(x, lambda values: 1 / np.sqrt(values), 2)


# Neither sine nor cosine moves further than its operand does, so that error is their spread.
@evaluates("sin")
def evaluate_sin(site: Site, x: Result) -> Result:
    return estimated(
        x,
        np.sin(x.values),
        x.error,
        lambda format, x, y: np.maximum(2 * x * format.epsilon**0.5, np.pi * format.least_normal),
    )


@evaluates("cos")
def evaluate_cos(site: Site, x: Result) -> Result:
    return estimated(
        x, np.cos(x.values), x.error, lambda format, x, y: (1 + x) * format.epsilon**0.5
    )

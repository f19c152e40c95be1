"""Programs near a given one, for fuzzing round a program whose outcome has changed."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from generators.builder import Builder
from generators.choices import Choices
from generators.dynamic_types import hide_sizes
from generators.graph import extend
from generators.programs import Sample
from generators.registry import GENERATORS
from generators.style import Scope
from ir.attributes import Attribute, Dense, Scalar, TypeAttr
from ir.edit import (
    constant,
    constants_in,
    fresh_names,
    is_constant,
    map_ops,
    rewrite,
    storage,
    values_in,
    with_function,
)
from ir.elements import describe
from ir.program import Block, Op, Program, Value, function, walk
from ir.types import Tensor
from oracles.samples import FLAVOURS, POOL_SIZE, sample
from oracles.spec.verifier import NoShape, infer, verify

_ELEMENTS = ("i1", "i8", "i16", "i32", "i48", "f16", "bf16", "f32", "f8E4M3FN", "f8E5M2")
_MOST_ELEMENTS = 4096
_MOST_FAILURES = 30  # in a row, after which the program is taken to have no neighbour

Inputs = Mapping[str, Dense]


def neighbours(
    program: Program, choices: Choices, scope: Scope, inputs: Inputs | None = None
) -> Iterator[Sample]:
    """Each breaks no rule of the spec that the program keeps. Ends only if none can be found.

    Each is one or two steps away: other values, sizes or element types, constants for arguments or
    the reverse, dynamic types, or a further operator. `inputs` holds data for the arguments.
    """
    functions = [op for op in program.ops if op.name == "func.func" and _has_body(op)]
    if not functions:
        return
    # Unlike that of a function which is called, the signature of a caller is free to change.
    callers = [f for f in functions if any(op.name == "func.call" for op in walk((f,)))]
    main = (callers or functions)[-1]
    broken = _broken_rules(program)
    failures = 0
    while failures < _MOST_FAILURES:
        changed, data = main, dict(inputs or {})
        for _ in range(choices.pick((1, 1, 2))):
            changed = choices.pick(_STEPS)(changed, data, choices, scope)
        if choices.percent(10):
            changed = hide_sizes(changed, choices)
        near = with_function(program, main, changed)
        failures += 1
        if (changed != main or data != (inputs or {})) and _broken_rules(near) <= broken:
            failures = 0
            names = {argument.name for argument in changed.regions[0].arguments}
            yield Sample(near, {name: data[name] for name in data if name in names})


def _has_body(op: Op) -> bool:
    body = op.regions[0].ops if len(op.regions) == 1 else ()
    return bool(body) and body[-1].name == "func.return"


def _broken_rules(program: Program) -> set[object]:
    return {violation.rule for violation in verify(program).violations}


def _can_be_filled(type: object) -> bool:
    return (
        isinstance(type, Tensor)
        and type.is_static
        and 0 < math.prod(size or 0 for size in type.shape or ()) <= _MOST_ELEMENTS
        and describe(type.element).kind not in ("other", "index")
    )


def _drawn(type: Tensor, choices: Choices) -> Dense:
    sizes = tuple(size or 0 for size in type.shape or ())
    return sample(sizes, storage(type.element), choices.pick(FLAVOURS), choices.below(POOL_SIZE))


def _with_data(op: Op, data: Dense) -> Op:
    attributes = {n: data if isinstance(old, Dense) else old for n, old in op.attributes.items()}
    return replace(op, attributes=attributes)


def _other_values(main: Op, inputs: dict[str, Dense], choices: Choices, scope: Scope) -> Op:
    for name, data in inputs.items():
        if _can_be_filled(data.type) and choices.percent(50):
            inputs[name] = _drawn(data.type, choices)
    constants = {n: data for n, data in constants_in((main,)).items() if _can_be_filled(data.type)}
    if not constants:
        return main
    name = choices.pick(list(constants))
    data = _drawn(constants[name].type, choices)
    if choices.percent(40):
        data = Dense(data.type, data.values[:1])
    return map_ops(main, lambda op: _with_data(op, data) if _defines(op, name) else op)


def _defines(op: Op, name: str) -> bool:
    return is_constant(op) and op.results[0].name == name


def _other_sizes(main: Op, inputs: dict[str, Dense], choices: Choices, scope: Scope) -> Op:
    """One size becomes another in all that the function takes, and the results follow."""
    body = main.regions[0]
    sources = [*body.arguments, *(op.results[0] for op in body.ops if is_constant(op))]
    tensors = {v.name: v.type for v in sources if isinstance(v.type, Tensor) and v.type.shape}
    sizes = [size for type in tensors.values() for size in type.shape or () if size]
    if not sizes:
        return main
    old, new = choices.pick(sizes), choices.between(1, 7)
    changes = {
        name: Tensor(tuple(new if size == old else size for size in type.shape or ()), type.element)
        for name, type in tensors.items()
        if type.shape != (1,)  # most often a zero point, a shift or a bias
    }
    return _with_inferred_results(_retyped(main, inputs, changes, choices))


def _with_inferred_results(main: Op) -> Op:
    constants, values = constants_in((main,)), dict[str, Value]()
    for op in main.regions[0].ops:
        operands = [values.get(operand.name, operand) for operand in op.operands]
        try:
            shapes = infer(op.name, operands, op.attributes, constants) if operands else ()
        except NoShape:
            continue
        for result, shape in zip(op.results, shapes, strict=False):
            if isinstance(result.type, Tensor) and all(n is None or n > 0 for n in shape or ()):
                values[result.name] = Value(result.name, Tensor(shape, result.type.element))
    return rewrite(main, values)


def _other_element(main: Op, inputs: dict[str, Dense], choices: Choices, scope: Scope) -> Op:
    tensors = {v.name: v.type for v in values_in((main,)) if isinstance(v.type, Tensor)}
    if not tensors:
        return main
    old, new = choices.pick(list(tensors.values())).element, choices.pick(_ELEMENTS)
    changes = {name: Tensor(t.shape, new) for name, t in tensors.items() if t.element == old}
    low, high = sorted(sample((2,), new, "small", choices.below(POOL_SIZE)).values)
    typed: dict[str, Attribute] = {"min_val": Scalar(low, new), "max_val": Scalar(high, new)}

    def follow(op: Op) -> Op:
        if not op.operands or op.operands[0].name not in changes:
            return op
        attributes = {name: typed.get(name, value) for name, value in op.attributes.items()}
        if "acc_type" in attributes:
            attributes["acc_type"] = TypeAttr("f32" if describe(new).kind == "float" else "i32")
        return replace(op, attributes=attributes)

    return map_ops(_retyped(main, inputs, changes, choices), follow)


def _retyped(
    main: Op, inputs: dict[str, Dense], types: Mapping[str, Tensor], choices: Choices
) -> Op:
    """Constants and inputs get data of their new types. Zeros, as in zero points, stay zeros."""
    known = {**inputs, **constants_in((main,))}
    if not all(_can_be_filled(types[name]) for name in types.keys() & known.keys() - inputs.keys()):
        return main
    data = {}
    for name in [name for name in types if name in known]:
        if not _can_be_filled(types[name]):
            del inputs[name]
            continue
        data[name] = _drawn(types[name], choices)
        if not any(known[name].values):
            zero = sample((), data[name].type.element, "small", 0).values
            data[name] = Dense(data[name].type, zero)
    inputs.update({name: data[name] for name in inputs if name in data})

    def refill(op: Op) -> Op:
        refilled = is_constant(op) and op.results[0].name in data
        return _with_data(op, data[op.results[0].name]) if refilled else op

    return map_ops(rewrite(main, {name: Value(name, t) for name, t in types.items()}), refill)


def _constants_for_arguments(
    main: Op, inputs: dict[str, Dense], choices: Choices, scope: Scope
) -> Op:
    body, chance = main.regions[0], choices.pick((100, 50))
    arguments, constants, names, values = [], [], fresh_names(main), {}
    for argument in body.arguments:
        type = argument.type
        if isinstance(type, Tensor) and _can_be_filled(type) and choices.percent(chance):
            values[argument.name] = Value(next(names), type)
            data = inputs.pop(argument.name, None) or _drawn(type, choices)
            constants.append(constant(values[argument.name], data))
        else:
            arguments.append(argument)
    return rewrite(_with_body(main, arguments, [*constants, *body.ops]), values)


def _argument_for_constant(
    main: Op, inputs: dict[str, Dense], choices: Choices, scope: Scope
) -> Op:
    body, data = main.regions[0], constants_in((main,))
    found = [op for op in body.ops if is_constant(op) and op.results[0].name in data]
    if not (found := [op for op in found if _can_be_filled(op.results[0].type)]):
        return main
    chosen = choices.pick(found)
    inputs[chosen.results[0].name] = data[chosen.results[0].name]
    ops = [op for op in body.ops if op is not chosen]
    return _with_body(main, [*body.arguments, *chosen.results], ops)


def _with_body(main: Op, arguments: list[Value], ops: list[Op]) -> Op:
    per_value = ("arg_attrs", "res_attrs")
    attributes = {name: value for name, value in main.attributes.items() if name not in per_value}
    return replace(main, attributes=attributes, regions=(Block(tuple(arguments), tuple(ops)),))


def _further_operator(main: Op, inputs: dict[str, Dense], choices: Choices, scope: Scope) -> Op:
    """It takes one of the function's values, and is often one that the function has already."""
    *ops, end = main.regions[0].ops
    own = {op.name for op in walk(tuple(ops))} & scope.operators & GENERATORS.keys()
    if own and choices.percent(50):
        scope = Scope(frozenset(own), scope.release)
    b = Builder(choices, scope, choices.pick((0, 100)), off_spec_forms=False)
    sources = [v for v in (*end.operands, *main.regions[0].arguments) if _can_be_filled(v.type)]
    if not sources:
        return main
    source = choices.pick(sources)
    extend(b, Value("%taken", source.type))  # Its own name could clash with the builder's.
    if b.globals:
        return main
    added = function("", tuple(b.arguments), tuple(b.ops), b.ops[-1].results)
    names = fresh_names(main)
    values = {value.name: Value(next(names), value.type) for value in values_in((added,))}
    inputs.update({values[name].name: data for name, data in b.inputs.items()})
    body = rewrite(added, {**values, "%taken": source}).regions[0]
    used = {value.name for op in body.ops for value in op.operands}
    kept = [value for value in end.operands if value.name not in used]
    results = [value for value in body.ops[-1].operands if isinstance(value.type, Tensor)]
    end = replace(end, operands=(*kept, *results))
    arguments = [*main.regions[0].arguments, *body.arguments]
    return _with_body(main, arguments, [*ops, *body.ops[:-1], end])


_STEPS: tuple[Callable[[Op, dict[str, Dense], Choices, Scope], Op], ...] = (
    _other_values,
    _other_values,
    _other_sizes,
    _other_sizes,
    _other_element,
    _constants_for_arguments,
    _argument_for_constant,
    _further_operator,
    _further_operator,
)

"""A short notation for programs of one operator.

    sketch("reshape", "2x3xf32 <3,2> -> 3x2xf32")

A bare type is an argument, `2xi32=[1,2]` a constant, and `<3,2>` a constant shape. A result of
`<_,_>` is a shape that is left unused, and one of `<?,?>` a shape that is returned.
"""

from ir.parser import parse

ZERO = "1xf32=0.0"
ZERO8 = "1xi8=0"


def _type(word):
    if word.startswith("<"):
        return f"!tosa.shape<{len(_sizes(word))}>"
    return word[1:] if word.startswith("'") else f"tensor<{word}>"


def _sizes(word):
    return [size for size in word[1:-1].split(",") if size]


def _attribute(name, value):
    if isinstance(value, list):
        width = "i32" if name == "perms" else "i64"
        return f"array<{width}: {', '.join(map(str, value))}>"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return f"{value} : i32"
    kind = {"mode": "resize_mode"}.get(name, name)
    return f"#tosa.{kind}<{value}>" if kind.endswith(("mode", "block_size")) else value


def sketch(name, types, /, **attributes):
    """A leading quote marks a scalar type: `'index=1`."""
    operands, results = (side.split() for side in types.split("->"))
    arguments, lines, operand_types = [], [], []
    for number, word in enumerate(operands):
        word, _, data = word.partition("=")
        type = _type(word)
        operand_types.append(type)
        if word.startswith("<"):
            sizes = _sizes(word)
            values = f"dense<[{', '.join(sizes)}]> : tensor<{len(sizes)}xindex>"
            lines.append(f'%v{number} = "tosa.const_shape"() {{values = {values}}} : () -> {type}')
        elif data and word.startswith("'"):
            lines.append(f"%v{number} = arith.constant {data} : {type}")
        elif data:
            values = f"dense<{data}> : {type}"
            lines.append(f'%v{number} = "tosa.const"() {{values = {values}}} : () -> {type}')
        else:
            arguments.append(f"%v{number}: {type}")
    names = ", ".join(f"%r{number}" for number in range(len(results)))
    result_types = ", ".join(map(_type, results))
    uses = ", ".join(f"%v{number}" for number in range(len(operands)))
    written = ", ".join(f"{key} = {_attribute(key, value)}" for key, value in attributes.items())
    lines.append(
        f'{names}{" = " if names else ""}"{name if "." in name else "tosa." + name}"({uses}) '
        f"{{{written}}} : ({', '.join(operand_types)}) -> ({result_types})"
    )
    if "<_" in types:  # The spec lets no function return a shape.
        names = result_types = ""
    lines.append(f"return {names} : {result_types}" if names else "return")
    body = "\n".join(lines)
    return parse(f"func.func @main({', '.join(arguments)}) -> ({result_types}) {{\n{body}\n}}")


def conv(types, name="conv2d", zero_points=f"{ZERO} {ZERO}", **changes):
    window = {"out_pad" if name == "transpose_conv2d" else "pad": [0] * 4, "stride": [1, 1]}
    if name != "transpose_conv2d":
        window["dilation"] = [1, 1]
    attributes = {**window, "acc_type": "f32", **changes}
    return sketch(name, types.replace("->", f"{zero_points} ->"), **attributes)


def pool(types, name="max_pool2d", **changes):
    return sketch(name, types, **{"kernel": [2, 2], "stride": [1, 1], "pad": [0] * 4, **changes})


def resize(source, result, scale="<2,1,2,1>", offset="<0,0>", border="<0,0>", mode="BILINEAR"):
    return sketch("resize", f"{source} {scale} {offset} {border} -> {result}", mode=mode)


def rescale(types, **changes):
    flags = {"scale32": True, "per_channel": False, "input_unsigned": False}
    attributes = {**flags, "output_unsigned": False, "rounding_mode": "SINGLE_ROUND", **changes}
    return sketch("rescale", types, **attributes)

"""Operations that came or were renamed, and attributes that were."""

from ir.releases.change import (
    EMPTY_PROBE,
    History,
    added_ops,
    new_ops,
    probe,
    renamed_attributes,
    renamed_ops,
    tosa,
)

_ONE = "dense<1> : tensor<1xi32>"
_SHAPE = "dense<1> : tensor<1xindex>"


def _division(name: str) -> str:
    return probe(name, "1xi32 1xi32", "1xi32")


def _custom(operator: str, domain: str) -> str:
    return probe("custom", "", "", f'{operator} = "a", {domain} = "b", implementation_attrs = ""')


HISTORIES = (
    new_ops("erf", 17, ("erf",), probe("erf", "1xf32", "1xf32")),
    new_ops(
        "fft2d",
        17,
        ("fft2d",),
        probe("fft2d", "1x2x2xf32 1x2x2xf32", "1x2x2xf32 1x2x2xf32", "inverse = false"),
    ),
    new_ops("cos-and-sin", 19, ("cos", "sin"), probe("cos", "1xf32", "1xf32")),
    History(
        tosa("div", "int_div", "intdiv"),
        _division("div"),
        (
            renamed_ops("int_div", 19, _division("int_div"), {"tosa.int_div": "tosa.div"}),
            renamed_ops("intdiv", 21, _division("intdiv"), {"tosa.intdiv": "tosa.int_div"}),
        ),
    ),
    History(
        tosa("reduce_prod", "reduce_product"),
        EMPTY_PROBE,
        (
            renamed_ops(
                "reduce_product",
                21,
                probe("reduce_product", "1xf32", "1xf32", "axis = 0 : i32"),
                {"tosa.reduce_product": "tosa.reduce_prod"},
            ),
        ),
    ),
    History(
        tosa("const"),
        probe("const", "", "1xi32", f"value = {_ONE}"),
        (
            renamed_attributes(
                "const-values",
                21,
                probe("const", "", "1xi32", f"values = {_ONE}"),
                {"values": "value"},
            ),
        ),
    ),
    History(
        tosa("const_shape"),
        EMPTY_PROBE,
        (
            added_ops(
                "const_shape",
                20,
                probe("const_shape", "", "!tosa.shape<1>", f"value = {_SHAPE}"),
            ),
            renamed_attributes(
                "const_shape-values",
                21,
                probe("const_shape", "", "!tosa.shape<1>", f"values = {_SHAPE}"),
                {"values": "value"},
            ),
        ),
    ),
    History(
        tosa("custom"),
        _custom("identifier", "config"),
        (
            renamed_attributes(
                "custom-names",
                18,
                _custom("operator_name", "domain_name"),
                {"operator_name": "identifier", "domain_name": "config"},
            ),
        ),
    ),
)

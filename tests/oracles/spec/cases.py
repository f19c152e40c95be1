"""Valid programs, and for each rule a program that breaks it alone."""

from ir.parser import parse
from tests.oracles.spec.sketch import ZERO, ZERO8, conv, pool, rescale, resize
from tests.oracles.spec.sketch import sketch as op

SCALE = "1xi32=1073741824 1xi8=30"
SCALE16 = "1xi16=16384 1xi8=14"
IMAGE = "1x4x4x2xf32 3x2x2x2xf32"


def branch(arguments="%x: tensor<2xf32>", yielded="%x : tensor<2xf32>", **types):
    condition, result = types.get("condition", "i1"), types.get("result", "2xf32")
    return parse(f"""
    func.func @main(%c: tensor<{condition}>, %a: tensor<2xf32>) {{
      %r = "tosa.cond_if"(%c, %a) ({{
      ^bb0(%w: tensor<2xf32>):
        tosa.yield %w : tensor<2xf32>
      }}, {{
      ^bb0({arguments}):
        %k = "tosa.const"() {{values = dense<1.0> : tensor<3xf32>}} : () -> tensor<3xf32>
        tosa.yield {yielded}
      }}) : (tensor<{condition}>, tensor<2xf32>) -> tensor<{result}>
      return
    }}""")


def loop(argument="2xi1", yielded="2xi1", result="2xi1"):
    return parse(f"""
    func.func @main(%a: tensor<2xi1>) {{
      %r = "tosa.while_loop"(%a) ({{
      ^bb0(%x: tensor<{argument}>):
        %c = "tosa.const"() {{values = dense<true> : tensor<i1>}} : () -> tensor<i1>
        tosa.yield %c : tensor<i1>
      }}, {{
      ^bb0(%y: tensor<2xi1>):
        %k = "tosa.const"() {{values = dense<true> : tensor<{yielded}>}} : () -> tensor<{yielded}>
        tosa.yield %k : tensor<{yielded}>
      }}) : (tensor<2xi1>) -> tensor<{result}>
      return
    }}""")


def nested(depth):
    body = ""
    for level in range(depth):
        body = f"""
        %c{level} = "tosa.const"() {{values = dense<true> : tensor<i1>}} : () -> tensor<i1>
        "tosa.cond_if"(%c{level}) ({{ {body}
        "tosa.yield"() : () -> () }}, {{ "tosa.yield"() : () -> () }}) : (tensor<i1>) -> ()"""
    return parse(f"func.func @main() {{ {body}\n return }}")


def variables(*names, initial="2xf32", read="2xf32"):
    declarations = "\n".join(
        f'"tosa.variable"() {{sym_name = "{name}", var_shape = dense<2> : tensor<1xindex>, '
        f"type = f32, initial_value = dense<0.0> : tensor<{initial}>}} : () -> ()"
        for name in names
    )
    return parse(f"""{declarations}
    func.func @main() {{
      %0 = "tosa.variable_read"() {{name = "v"}} : () -> tensor<{read}>
      return
    }}""")


def clamp(element, low, high, bounds=None):
    ends = {"min_val": f"{low} : {bounds or element}", "max_val": f"{high} : {bounds or element}"}
    return op("clamp", f"2x{element} -> 2x{element}", **ends)


VALID = [
    op("add", "2x1xf32 1x3xf32 -> 2x3xf32"),
    op("add", "*xf32 1x3xf32 -> 5x3xf32"),
    op("add", "2x1xi32=[[2147483646],[0]] 1x2xi32=[[1,0]] -> 2x2xi32"),
    op("mul", "2xi32 2xi32 1xi8=63 -> 2xi32"),
    op("mul", "2xi32 2xi32 1xi8 -> 2xi32"),
    op("logical_left_shift", "2xi8 2xi8=7 -> 2xi8"),
    op("pow", "2xf32=[0.0,1.0] 2xf32=[1.0,0.0] -> 2xf32"),
    op("select", "2x1xi1 1x3xf16 1x1xf16 -> 2x3xf16"),
    op("abs", "1x1x1x1x1x1xf32 -> 1x1x1x1x1x1xf32"),
    op("bitwise_not", "2147483647xi8 -> 2147483647xi8"),
    op("reshape", "?x3xf32 <2,6> -> 2x6xf32"),
    op("reshape", "1x1xf32 <> -> f32"),
    op("tile", "?x3xf32 <2,2> -> 6x6xf32"),
    op("slice", "4xf32 <1> <3> -> 3xf32"),
    op("pad", f"?xf32 <1,2> {ZERO} -> 4xf32"),
    op("concat", "2x3xf32 ?x3xf32 -> 3x3xf32", axis=0),
    op("transpose", "2x3x4xf32 -> 4x2x3xf32", perms=[2, 0, 1]),
    op("argmax", "2x3xf8E5M2 -> 2xi32", axis=1),
    op("reduce_sum", "2x3xi32 -> 2x1xi32", axis=1),
    op("gather", "1x3x2xf32 1x4xi32=2 -> 1x4x2xf32"),
    op("scatter", "2x2x1xf32 2x2xi32=[[0,1],[1,0]] 2x2x1xf32 -> 2x2x1xf32"),
    op("rfft2d", "1x4x8xf32 -> 1x4x5xf32 1x4x5xf32"),
    op("matmul", "1x2x3xi8 1x3x4xi8 1xi8=5 1xi8=-5 -> 1x2x4xi32"),
    op("table", "2xi16 513xi16 -> 2xi32"),
    op("add_shape", "<1,2> <3,4> -> <_,_>"),
    op("apply_scale", "'i32 'i32 'i8 -> 'i32", rounding_mode="SINGLE_ROUND"),
    op("tensor.reshape", "?x?xf32 2xindex -> ?x?xf32"),
    op("tensor.collapse_shape", "2x3xf32 -> 6xf32", reassociation="[[0, 1]]"),
    conv(f"{IMAGE} 3xf32 -> 1x3x3x3xf32"),
    conv(f"{IMAGE} 1xf32 -> 1x2x2x3xf32", stride=[2, 2]),
    conv("1x4x4x2xf32 2x2x2x3xf32 6xf32 -> 1x3x3x6xf32", "depthwise_conv2d"),
    conv(f"{IMAGE} 3xf32 -> 1x8x8x3xf32", "transpose_conv2d", stride=[2, 2]),
    pool("1x4x4x2xf32 -> 1x5x5x2xf32", pad=[1, 1, 1, 1]),
    resize("1x2x2x1xi8", "1x3x3x1xi32"),
    rescale(f"2xi16 {SCALE} 1xi16=-32768 {ZERO8} -> 2xi8", input_unsigned=True),
    clamp("i8", 3, 3),
    branch(),
    loop(),
    nested(6),
    variables("v"),
]

# Each program breaks its rule and no other.
INVALID = [
    ("op.operand-count", op("add", "2xf32 -> 2xf32")),
    ("op.result-count", op("abs", "2xf32 -> 2xf32 2xf32")),
    ("op.value-kind", op("abs", "'f32 -> 'f32")),
    ("op.attribute", op("reverse", "2xf32 -> 2xf32")),
    ("op.attribute-length", pool("1x4x4x2xf32 -> 1x3x3x2xf32", kernel=[2])),
    ("operand.rank", pool("4x4x2xf32 -> 1x3x3x2xf32")),
    ("operand.rank-zero", op("reverse", "f32 -> f32", axis=0)),
    ("result.rank", pool("1x4x4x2xf32 -> 3x3x2xf32")),
    ("axis.range", op("reduce_sum", "2xf32 -> 1xf32", axis=1)),
    ("axis.range", op("argmax", "*xf32 -> 2xi32", axis=2)),
    ("tensor.zero-size", op("abs", "0x?xf32 -> 0x?xf32")),
    ("types.same-element", op("reverse", "2xf32 -> 2xi32", axis=0)),
    ("types.combination", op("add", "2xf64 2xf64 -> 2xf64")),
    ("types.combination", op("cast", "2xf16 -> 2xi1")),
    ("types.combination", resize("1x2x2x1xi8", "1x3x3x1xi8")),
    ("types.accumulator", conv(f"{IMAGE} 3xf32 -> 1x3x3x3xf32", acc_type="f16")),
    ("level.rank", op("abs", "1x1x1x1x1x1x1xf32 -> *xf32")),
    ("level.rank", op("reshape", "*xf32 <1,1,1,1,1,1,1> -> *xf32")),
    ("level.tensor-size", op("abs", "536870912xf32 -> ?xf32")),
    ("level.list-size", op("concat", "1xf32 " * 65 + "-> 65xf32", axis=0)),
    ("level.kernel", pool("1x?x?x2xf32 -> *xf32", kernel=[8193, 1])),
    ("level.stride", pool("1x?x?x2xf32 -> *xf32", stride=[8193, 1])),
    ("level.scale", resize("1x1x1x1xf32", "*xf32", "<257,1,1,1>")),
    ("level.nesting", nested(7)),
    ("parameter.one-element", op("mul", "2xf32 2xf32 2xi8=0 -> 2xf32")),
    ("parameter.rank", op("pad", "2xf32 <0,0> f32=0.0 -> 2xf32")),
    ("zero-point.value", op("negate", "2xi16 1xi16=1 1xi16=0 -> 2xi16")),
    ("function.shape-argument", parse("func.func @f(%s: !tosa.shape<1>) { return }")),
    ("elementwise.result-shape", op("abs", "2xf32 -> 3xf32")),
    ("broadcast.sizes", op("add", "2xf32 3xf32 -> ?xf32")),
    ("broadcast.result-shape", op("mul", f"1xf32 1xf32 {ZERO8} -> 2xf32")),
    ("broadcast.result-shape", op("add", "*xf32 3xf32 -> 2xf32")),
    ("broadcast.rank", op("add", "2x3xf32 3xf32 -> 2x3xf32")),
    ("integer.overflow", op("add", "2x1xi32=[[0],[2147483647]] 1x2xi32=[[0,1]] -> 2x2xi32")),
    ("mul.shift-range", op("mul", "2xi32 2xi32 1xi8=64 -> 2xi32")),
    ("mul.shift-type", op("mul", "2xi16 2xi16 1xi8=1 -> 2xi32")),
    ("intdiv.divisor", op("intdiv", "2xi32 2xi32=[1,0] -> 2xi32")),
    ("shift.amount", op("logical_left_shift", "2xi8 2xi8=8 -> 2xi8")),
    ("pow.domain", op("pow", "2xf32=[0.0,1.0] 2xf32=[0.0,1.0] -> 2xf32")),
    ("clamp.bound-order", clamp("i8", 4, 3)),
    ("clamp.bound-nan", clamp("f32", "0x7FC00000", 1.0)),
    ("clamp.bound-type", clamp("i8", 3, 4, "i32")),
    ("table.length", op("table", "2xi16 512xi16 -> 2xi32")),
    ("table.slope", op("table", f"i16=-32768 513xi16=[-32768{',0' * 512}] -> i32")),
    ("reduce.result-shape", op("reduce_max", "2x3xf32 -> 2x3xf32", axis=1)),
    ("argmax.result-shape", op("argmax", "2x3xf32 -> 3xi32", axis=1)),
    ("concat.ranks", op("concat", "2xf32 2x1xf32 -> 4xf32", axis=0)),
    ("concat.sizes", op("concat", "2x?xf32 2x1xf32 2x2xf32 -> *xf32", axis=0)),
    ("concat.result-shape", op("concat", "2xf32 ?xf32 -> 2xf32", axis=0)),
    ("pad.padding-length", op("pad", f"2x2xf32 <1,1> {ZERO} -> *xf32")),
    ("pad.negative", op("pad", f"2xf32 <-1,0> {ZERO} -> 1xf32")),
    ("pad.result-shape", op("pad", f"?xf32 <1,2> {ZERO} -> 3xf32")),
    ("reshape.size-range", op("reshape", "4xf32 <-1,0> -> ?x?xf32")),
    ("reshape.one-inferred-size", op("reshape", "4xf32 <-1,-1> -> 2x2xf32")),
    ("reshape.inferred-size", op("reshape", "4xf32 <-1,2> -> 2x2xf32")),
    ("reshape.indivisible", op("reshape", "7xf32 <-1,2> -> ?x2xf32")),
    ("reshape.element-count", op("reshape", "?x3xf32 <4,2> -> ?x?xf32")),
    ("reshape.result-shape", op("reshape", "6xf32 <2,3> -> 3x2xf32")),
    ("slice.length", op("slice", "4x4xf32 <0> <1> -> *xf32")),
    ("slice.start", op("slice", "4xf32 <-1> <1> -> 1xf32")),
    ("slice.size", op("slice", "4xf32 <0> <0> -> ?xf32")),
    ("slice.inferred-size", op("slice", "4xf32 <1> <-1> -> ?xf32")),
    ("slice.bounds", op("slice", "4xf32 <2> <3> -> 3xf32")),
    ("slice.result-shape", op("slice", "4xf32 <0> <3> -> 2xf32")),
    ("tile.multiples-length", op("tile", "2x3xf32 <2> -> ?x?xf32")),
    ("tile.multiples-range", op("tile", "2xf32 <0> -> ?xf32")),
    ("tile.inferred-size", op("tile", "2xf32 <-1> -> ?xf32")),
    ("tile.result-shape", op("tile", "?x3xf32 <2,2> -> 5x6xf32")),
    ("transpose.perms-length", op("transpose", "2x3xf32 -> *xf32", perms=[0])),
    ("transpose.permutation", op("transpose", "2x2xf32 -> 2x2xf32", perms=[0, 0])),
    ("transpose.result-shape", op("transpose", "2x3xf32 -> 2x3xf32", perms=[1, 0])),
    ("conv.batch", conv(f"{IMAGE} 3xf32 -> 2x3x3x3xf32")),
    ("conv.input-channels", conv("1x4x4x1xf32 3x2x2x2xf32 3xf32 -> *xf32")),
    ("conv.output-channels", conv(f"{IMAGE} 3xf32 -> 1x3x3x4xf32")),
    ("conv.bias-size", conv(f"{IMAGE} 2xf32 -> *xf32")),
    ("conv.dilation", conv(f"{IMAGE} 3xf32 -> 1x3x3x3xf32", dilation=[0, 1])),
    ("conv.out-pad", conv(f"{IMAGE} 3xf32 -> *xf32", "transpose_conv2d", out_pad=[-2, 0, 0, 0])),
    ("conv.output-size", conv(f"{IMAGE} 3xf32 -> 1x4x3x3xf32")),
    ("conv.exact-division", conv(f"{IMAGE} 3xf32 -> 1x1x3x3xf32", stride=[3, 1])),
    ("window.stride", conv(f"{IMAGE} 3xf32 -> 1x3x3x3xf32", stride=[0, 1])),
    ("window.negative-pad", conv(f"{IMAGE} 3xf32 -> 1x3x3x3xf32", pad=[-1, 0, 0, 0])),
    ("pool.batch", pool("1x4x4x2xf32 -> 2x3x3x2xf32")),
    ("pool.channels", pool("1x4x4x2xf32 -> 1x3x3x1xf32")),
    ("pool.kernel", pool("1x4x4x2xf32 -> *xf32", kernel=[0, 1])),
    ("pool.pad-size", pool("1x4x4x2xf32 -> *xf32", pad=[2, 0, 0, 0])),
    ("pool.output-size", pool("1x1x4x2xf32 -> *xf32")),
    ("pool.exact-division", pool("1x5x4x2xf32 -> 1x2x2x2xf32", stride=[2, 2])),
    ("matmul.batch", op("matmul", f"2x2x3xf32 3x3x4xf32 {ZERO} {ZERO} -> *xf32")),
    ("matmul.inner-size", op("matmul", f"1x2x3xf32 1x2x4xf32 {ZERO} {ZERO} -> *xf32")),
    ("matmul.result-shape", op("matmul", f"1x2x3xf32 1x3x4xf32 {ZERO} {ZERO} -> 1x4x2xf32")),
    ("fft.input-shapes", op("fft2d", "1x2x2xf32 1x2x4xf32 -> *xf32 *xf32", inverse=False)),
    ("fft.result-shape", op("rfft2d", "1x4x8xf32 -> 1x4x5xf32 1x4x8xf32")),
    ("fft.power-of-two", op("rfft2d", "1x4x?xf32 -> 1x4x4xf32 *xf32")),
    ("gather.batch", op("gather", "1x3x2xf32 2x4xi32 -> *xf32")),
    ("gather.result-shape", op("gather", "1x3x2xf32 1x4xi32 -> 1x3x2xf32")),
    ("gather.index-range", op("gather", "1x3x2xf32 1x4xi32=3 -> 1x4x2xf32")),
    ("scatter.sizes", op("scatter", "1x3x1xf32 1x2xi32 1x3x1xf32 -> *xf32")),
    ("scatter.result-shape", op("scatter", "1x3x1xf32 1x2xi32 1x2x1xf32 -> 1x2x1xf32")),
    ("scatter.index-range", op("scatter", "1x3x1xf32 1x1xi32=-1 1x1x1xf32 -> *xf32")),
    ("scatter.index-count", op("scatter", "1x2x1xf32 1x3xi32 1x3x1xf32 -> *xf32")),
    ("scatter.duplicate-index", op("scatter", "1x3x1xf32 1x2xi32=1 1x2x1xf32 -> *xf32")),
    ("resize.parameter-length", resize("1x2x2x1xf32", "*xf32", "<2,1>")),
    ("resize.batch", resize("1x2x2x1xf32", "2x3x3x1xf32")),
    ("resize.channels", resize("1x2x2x1xf32", "1x3x3x2xf32")),
    ("resize.scale-positive", resize("1x2x2x1xf32", "*xf32", "<2,0,2,1>")),
    ("resize.scale-numerator", resize("1x2x2x1xf32", "*xf32", "<2049,2049,2,1>")),
    ("resize.scale-denominator", resize("1x17x2x1xf32", "*xf32", "<1,16,2,1>")),
    ("resize.offset", resize("1x2x2x1xf32", "*xf32", offset="<-3,0>")),
    ("resize.border", resize("1x2x2x1xf32", "*xf32", border="<2,0>")),
    ("resize.image-size", resize("1x16384x2x1xf32", "*xf32", "<1,1,1,1>")),
    ("resize.output-size", resize("1x?x2x1xf32", "1x4x3x1xf32")),
    ("resize.exact-division", resize("1x2x2x1xf32", "1x2x3x1xf32", "<3,2,2,1>")),
    ("rescale.channels", rescale(f"2xi8 {SCALE} {ZERO8} {ZERO8} -> 2xi8", per_channel=True)),
    ("rescale.per-channel-rank", rescale(f"i8 {SCALE} {ZERO8} {ZERO8} -> i8", per_channel=True)),
    ("rescale.multiplier-type", rescale(f"i8 {SCALE16} {ZERO8} {ZERO8} -> i8")),
    ("rescale.scale32-input", rescale(f"i48 {SCALE} 1xi48=0 {ZERO8} -> i8")),
    (
        "rescale.double-round",
        rescale(f"i8 {SCALE16} {ZERO8} {ZERO8} -> i8", scale32=False, rounding_mode="DOUBLE_ROUND"),
    ),
    (
        "rescale.both-unsigned",
        rescale(f"i8 {SCALE} {ZERO8} {ZERO8} -> i8", input_unsigned=True, output_unsigned=True),
    ),
    ("rescale.wide-unsigned", rescale(f"i8 {SCALE} {ZERO8} 1xi32=0 -> i32", input_unsigned=True)),
    (
        "rescale.unsigned-zero-point",
        rescale(f"i16 {SCALE} 1xi16=1 {ZERO8} -> i8", input_unsigned=True),
    ),
    ("rescale.multiplier-range", rescale(f"i8 1xi32=-1 1xi8=30 {ZERO8} {ZERO8} -> i8")),
    ("rescale.shift-range", rescale(f"i8 1xi32=1 1xi8=1 {ZERO8} {ZERO8} -> i8")),
    ("apply_scale.range", op("apply_scale", "i32 i32 i8=63 -> i32", rounding_mode="SINGLE_ROUND")),
    ("const.result-shape", op("const", "-> 3xf32", values="dense<1.0> : tensor<2xf32>")),
    ("const_shape.values", op("const_shape", "-> <_>", values="dense<1> : tensor<2xindex>")),
    ("shape.ranks", op("add_shape", "<1> <1,2> -> <_>")),
    ("shape.domain", op("mod_shape", "<1> <0> -> <_>")),
    ("slice_shape.bounds", op("slice_shape", "<1,2> 1xi32=1 1xi32=2 -> <_,_>")),
    ("variable.undeclared", variables("w")),
    ("variable.redeclared", variables("v", "v")),
    ("variable.type", variables("v", read="3xf32")),
    ("variable.initial-value", variables("v", initial="3xf32")),
    ("region.form", op("cond_if", "i1 ->")),
    ("region.isolated", branch(yielded="%a : tensor<2xf32>")),
    ("region.one-shape", branch(yielded="%k : tensor<3xf32>", result="?xf32")),
    ("condition.type", branch(condition="i8")),
    ("condition.size", branch(condition="2xi1")),
    ("cond_if.inputs", branch("%x: tensor<2xf32>, %y: tensor<2xf32>")),
    ("cond_if.results", branch(yielded="%k : tensor<3xf32>")),
    ("while_loop.inputs", loop(argument="3xi1")),
    ("while_loop.yield", loop(yielded="3xi1")),
    ("while_loop.results", loop(result="3xi1")),
    ("const.result-shape", op("const", "-> *xi8", values="dense<1> : tensor<*xi8>")),
    ("op.attribute", parse("tosa.variable @v = dense<1> : tensor<*xi8>")),
    ("const.int4-range", op("identity", "2xi4=[7,-8] -> 2xi4")),
    ("level.shape-value", op("sub_shape", "<-2147483648> <1> -> <_>")),
    ("function.shape-result", parse("func.func private @f() -> !tosa.shape<1>")),
    ("function.shape-argument", parse("func.func private @f(!tosa.shape<1>)")),
    ("integer.overflow", op("mul", "i32=-2147483648 i32=-2147483648 1xi8=63 -> i32")),
    ("resize.exact-division", resize("1x?x1x1xf32", "1x?x1x1xf32", "<4,2,1,1>", "<1,0>")),
    ("builtin.shapes", op("tensor.cast", "2xf32 -> 3xf32")),
    ("builtin.index", op("tensor.extract", "2xf32 'index=2 -> 'f32")),
    ("builtin.call", op("func.call", "2xf32=1.0 ->", callee="@main")),
]

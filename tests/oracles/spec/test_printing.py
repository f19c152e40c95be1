"""Programs as reports have them: results that are printed, and weights that are left out."""

import pytest

from ir.attributes import Dense
from ir.parser import parse
from ir.printer import print_attribute
from ir.types import Tensor
from oracles.spec.interpreter import Unsupported, evaluate
from oracles.spec.printing import returning_prints
from oracles.spec.verifier import verify

DATA = """
  %t = "tosa.const"() {values = dense<[[1, -2], [3, 4]]> : tensor<2x2xi32>} : () -> tensor<2x2xi32>
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %pad = arith.constant 0 : i32
"""
ALL = [1, -2, 3, 4]


def main(body):
    return parse(f"""
        func.func private @printMemrefI32(tensor<*xi32>)
        func.func private @printNewline()
        func.func @show(%x: tensor<2x2xi32>) {{
          %any = tensor.cast %x : tensor<2x2xi32> to tensor<*xi32>
          call @printMemrefI32(%any) : (tensor<*xi32>) -> ()
          return
        }}
        func.func @main() {{ {DATA} {body}
          return
        }}""")


@pytest.mark.parametrize(
    ("body", "printed"),
    [
        (
            """%m = bufferization.to_memref %t : memref<2x2xi32>
            %u = memref.cast %m : memref<2x2xi32> to memref<*xi32>
            call @printMemrefI32(%u) : (memref<*xi32>) -> ()""",
            [ALL],
        ),
        (
            """%e = tensor.extract %t[%zero, %one] : tensor<2x2xi32>
            vector.print %e : i32
            call @printNewline() : () -> ()
            call @show(%t) : (tensor<2x2xi32>) -> ()
            vector.print %e : i32""",
            [[-2], ALL, [-2]],
        ),
        (
            """%v = vector.transfer_read %t[%zero, %zero], %pad : tensor<2x2xi32>, vector<2x2xi32>
            vector.print %v : vector<2x2xi32>""",
            [ALL],
        ),
    ],
)
def test_what_is_printed_is_the_result(body, printed):
    assert [result.values.ravel().tolist() for result in evaluate(main(body))] == printed
    assert verify(returning_prints(main(body))).answer == "valid"


def test_a_part_of_a_tensor_is_not_taken_for_the_whole():
    body = """%v = vector.transfer_read %t[%one, %zero], %pad : tensor<2x2xi32>, vector<2x2xi32>
        vector.print %v : vector<2x2xi32>"""
    with pytest.raises(Unsupported, match="transfer_read"):
        evaluate(main(body))


@pytest.mark.parametrize(("stated", "answer"), [("4xf32", "valid"), ("5xf32", "unknown")])
def test_elided_data_leaves_a_program_valid_if_its_type_fits(stated, answer):
    data = f"dense_resource<__elided__> : tensor<{stated}>"
    program = parse(f'%0 = "tosa.const"() {{values = {data}}} : () -> tensor<4xf32>')
    assert verify(program).answer == answer


@pytest.mark.parametrize("element", ["i8", "ui8", "i32", "i64", "f16", "bf16", "f32"])
def test_long_data_is_written_as_bytes_and_reads_back(element):
    data = Dense(Tensor((50, 40), element), tuple(n % 101 for n in range(2000)))
    text = print_attribute(data)
    assert text.startswith('dense<"0x')
    assert parse(f"%0 = arith.constant {text}").ops[0].attributes["value"] == data

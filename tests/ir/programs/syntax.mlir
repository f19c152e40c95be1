// Each part is read by release 22, and must mean the same once parsed and printed.
!row = tensor<2xi32>
#pair = dense<[1, 255]> : tensor<2xi8>
tosa.variable @total = dense<1> : !row
tosa.variable @unsized : tensor<?x2xf32>
func.func private @"declared elsewhere"(!row {a.b = 1}) -> (i1, !row {a.c})
func.func nested @loop(%row: !row loc("a":1:2), %go: tensor<i1>) -> !row attributes {note = "é\n"} {
  %start = tosa.variable_read @total : !row
  %0:2 = tosa.while_loop (%a = %start, %b = %row) : (!row, !row) -> (!row, !row) {
    tosa.yield %go : tensor<i1>
  } do {
  ^bb0(%a: !row, %b: !row):
    %1 = tosa.maximum %a, %b {nan_mode = IGNORE} // a comment with a > in it
      : (!row, !row) -> !row
    tosa.yield %1, %a : !row, !row
  }
  %1 = "tosa.const"() <{values = #pair}> : () -> tensor<2xi8> loc(#later)
  %flag, %2 = call @"declared elsewhere"(%0#1) : (!row) -> (i1, !row)
  tosa.variable_write @total, %2 : !row
  return %0#0 : !row
}
#later = loc("b":3:4)

// -----
func.func @around_tosa(%t: tensor<?x4xf32>, %byte: i8) -> (f32, i32) {
  %zero = arith.constant 0 : index
  %yes = arith.constant true
  %size = tensor.dim %t, %zero : tensor<?x4xf32>
  %shape = tensor.from_elements %size : tensor<1xindex>
  %flat = tensor.reshape %t(%shape) : (tensor<?x4xf32>, tensor<1xindex>) -> tensor<?xf32>
  %wide = tensor.expand_shape %flat [[0,1]] output_shape [%size, 4] : tensor<?xf32> into tensor<?x4xf32>
  %thin = tensor.collapse_shape %wide [[0, 1]] : tensor<?x4xf32> into tensor<?xf32>
  %fixed = tensor.cast %thin : tensor<?xf32> to tensor<8xf32>
  %empty = tensor.empty(%size) : tensor<?xf32>
  %first = tensor.extract %fixed[%zero] : tensor<8xf32>
  %sum = arith.addi %byte, %byte overflow<nsw> : i8
  %long = arith.extsi %sum : i8 to i32
  return %first, %long : f32, i32
}

// -----
#same = affine_map<(d0) -> (d0)>
func.func @other_dialects(%t: tensor<4xf32>, %n: index) -> (tensor<4xf32>, i1) {
  %0 = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%t : tensor<4xf32>) outs(%t : tensor<4xf32>) {
  ^bb0(%in: f32, %out: f32):
    %1 = math.absf %in : f32 loc(unknown)
    linalg.yield %1 : f32
  } -> tensor<4xf32>
  %1 = affine.for %i = %n to %n iter_args(%in = %0) -> tensor<4xf32> {
    affine.yield %in : tensor<4xf32>
  }
  %less = arith.cmpi slt, %n, %n : index
  return %1, %less : tensor<4xf32>, i1
}

// -----
func.func @blocks(%go: i1, %x: i32) -> i32 {
  cf.br ^second
^last(%result: i32):
  %sum = arith.addi %result, %later : i32
  return %sum : i32
^second:
  %later = arith.muli %x, %x : i32
  "cf.br"(%later)[^last] : (i32) -> ()
}

// -----
module @named {
  module {}
  func.func @constants() {
    %0 = "tosa.const"() {values = dense<"0x003C00FC"> : tensor<2xf16>} : () -> tensor<2xf16>
    %1 = "tosa.const"() {values = dense<"0x0501"> : tensor<9xi1>} : () -> tensor<9xi1>
    %2 = "tosa.const"() {values = dense_resource<absent> : tensor<2xi8>} : () -> tensor<2xi8>
    %3 = "tosa.const"() {values = dense<[1, 2]> : tensor<2xi8>} : () -> tensor<2x!quant.uniform<i8:f32, 0.5:3>>
    %4 = tosa.identity %3 : (tensor<2x!quant.uniform<i8:f32,5.0e-01:3>>) -> tensor<2x!quant.uniform<i8:f32, 0.5:3>>
    %5 = arith.constant dense<(1.0, 2.0)> : tensor<1xcomplex<f32>>
    return
  }
}

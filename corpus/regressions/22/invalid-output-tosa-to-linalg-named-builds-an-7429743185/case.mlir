// RUN: mlir-opt %s --pass-pipeline='builtin.module(func.func(tosa-to-linalg-named))'
// invalid-output: the output does not verify: 'arith.extf' op operand type 'f64' and result type 'f32' are cast incompatible
// The input breaks types.combination: The spec lists the combination of element types.

func.func @f(%arg0: tensor<1x1x1x1xf64>, %arg1: tensor<1x1x1x1xf64>, %arg2: tensor<1xf64>) -> tensor<1x1x1x1xf64> {
  %0 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf64>}> : () -> tensor<1xf64>
  %1 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf64>}> : () -> tensor<1xf64>
  %2 = tosa.conv2d %arg0, %arg1, %arg2, %0, %1 {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x1x1xf64>, tensor<1x1x1x1xf64>, tensor<1xf64>, tensor<1xf64>, tensor<1xf64>) -> tensor<1x1x1x1xf64>
  return %2 : tensor<1x1x1x1xf64>
}

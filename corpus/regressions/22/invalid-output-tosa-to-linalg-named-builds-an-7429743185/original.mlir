// RUN: mlir-opt %s --tosa-to-linalg-pipeline

func.func @f(%arg0: tensor<1x1x3x2xf64>, %arg1: tensor<2x2x3x2xf64>, %arg2: tensor<2xf64>) -> tensor<1x1x3x2xf64> {
  %0 = "tosa.const"() {values = dense<0.0> : tensor<1xf64>} : () -> tensor<1xf64>
  %1 = "tosa.const"() {values = dense<0.0> : tensor<1xf64>} : () -> tensor<1xf64>
  %2 = "tosa.conv2d"(%arg0, %arg1, %arg2, %0, %1) {pad = array<i64: 1, 0, 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>, acc_type = f32, local_bound = false} : (tensor<1x1x3x2xf64>, tensor<2x2x3x2xf64>, tensor<2xf64>, tensor<1xf64>, tensor<1xf64>) -> tensor<1x1x3x2xf64>
  return %2 : tensor<1x1x3x2xf64>
}

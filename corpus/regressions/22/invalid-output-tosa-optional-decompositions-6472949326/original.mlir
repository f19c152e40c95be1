// RUN: mlir-opt %s --pass-pipeline='builtin.module(func.func(tosa-optional-decompositions))'

func.func @f(%arg0: tensor<?x1x2x3xi8>) -> tensor<?x6x2x2xi32> {
  %0 = "tosa.const"() {values = dense<[[[[4, 4, 4]], [[1, 2, 2]], [[2, 2, 7]]], [[[1, 1, 1]], [[1, 5, 5]], [[5, 7, 1]]]]> : tensor<2x3x1x3xi4>} : () -> tensor<2x3x1x3xi4>
  %1 = "tosa.const"() {values = dense<[32768, -2147483647]> : tensor<2xi32>} : () -> tensor<2xi32>
  %2 = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %3 = "tosa.const"() {values = dense<0> : tensor<1xi4>} : () -> tensor<1xi4>
  %4 = "tosa.transpose_conv2d"(%arg0, %0, %1, %2, %3) {out_pad = array<i64: 2, 1, 0, 0>, stride = array<i64: 2, 1>, acc_type = i32, local_bound = true} : (tensor<?x1x2x3xi8>, tensor<2x3x1x3xi4>, tensor<2xi32>, tensor<1xi8>, tensor<1xi4>) -> tensor<?x6x2x2xi32>
  return %4 : tensor<?x6x2x2xi32>
}

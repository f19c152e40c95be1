// RUN: mlir-opt %s --pass-pipeline='builtin.module(func.func(tosa-infer-shapes))'

func.func @f(%arg0: tensor<?x?x?x?xi8>) -> tensor<?x?x?x?xi32> {
  %0 = "tosa.const"() {values = dense<-2> : tensor<1x1x1x1xi8>} : () -> tensor<1x1x1x1xi8>
  %1 = "tosa.const"() {values = dense<128> : tensor<1xi32>} : () -> tensor<1xi32>
  %2 = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %3 = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %4 = "tosa.transpose_conv2d"(%0, %arg0, %1, %2, %3) {out_pad = array<i64: 1, -1, 0, 2>, stride = array<i64: 1, 1>, acc_type = i32} : (tensor<1x1x1x1xi8>, tensor<?x?x?x?xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<?x?x?x?xi32>
  return %4 : tensor<?x?x?x?xi32>
}

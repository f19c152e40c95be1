// RUN: iree-opt %s --pass-pipeline='builtin.module(func.func(tosa-to-linalg{aggressive-reduce-constant}))'

func.func @f(%arg0: tensor<1x3x3xi8>, %v0: tensor<256xui8>) -> tensor<1x3x3xi8> {
  %0 = "tosa.table"(%arg0, %v0) : (tensor<1x3x3xi8>, tensor<256xui8>) -> tensor<1x3x3xi8>
  return %0 : tensor<1x3x3xi8>
}

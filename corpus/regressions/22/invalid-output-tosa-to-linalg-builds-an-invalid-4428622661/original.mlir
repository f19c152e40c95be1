// RUN: mlir-opt %s --pass-pipeline='builtin.module(func.func(tosa-to-linalg))'

func.func @f(%arg2: tensor<1xi8>, %v0: tensor<1xi64>, %v1: tensor<1xi64>) -> tensor<1xi64> {
  %0 = "tosa.mul"(%v0, %v1, %arg2) : (tensor<1xi64>, tensor<1xi64>, tensor<1xi8>) -> tensor<1xi64>
  return %0 : tensor<1xi64>
}

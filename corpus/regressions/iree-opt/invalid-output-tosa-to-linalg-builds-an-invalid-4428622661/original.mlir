// RUN: iree-opt %s --pass-pipeline='builtin.module(func.func(tosa-to-linalg))'

func.func @f(%arg0: tensor<2xi64>, %arg1: tensor<2xi64>, %v0: tensor<1xi8>) -> tensor<?xi64> {
  %1 = "tosa.mul"(%arg0, %arg1, %v0) : (tensor<2xi64>, tensor<2xi64>, tensor<1xi8>) -> tensor<?xi64>
  return %1 : tensor<?xi64>
}

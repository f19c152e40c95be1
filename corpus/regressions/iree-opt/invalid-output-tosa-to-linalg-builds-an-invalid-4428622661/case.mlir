// RUN: iree-opt %s --pass-pipeline='builtin.module(func.func(tosa-to-linalg))'
// invalid-output: the output does not verify: 'arith.extsi' op operand type 'i64' and result type 'i32' are cast incompatible

func.func @f(%arg0: tensor<1xi64>, %arg1: tensor<1xi64>, %arg2: tensor<1xi8>) -> tensor<1xi64> {
  %0 = tosa.mul %arg0, %arg1, %arg2 : (tensor<1xi64>, tensor<1xi64>, tensor<1xi8>) -> tensor<1xi64>
  return %0 : tensor<1xi64>
}

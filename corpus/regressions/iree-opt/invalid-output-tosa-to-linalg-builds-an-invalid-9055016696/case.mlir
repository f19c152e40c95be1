// RUN: iree-opt %s --pass-pipeline='builtin.module(func.func(tosa-to-linalg))'
// invalid-output: the output does not verify: 'linalg.yield' op type of yield operand 1 ('ui8') doesn't match the element type of the enclosing linalg.generic op ('i8')
// The input breaks types.combination: The spec lists the combination of element types.

func.func @f(%arg0: tensor<1xi8>, %arg1: tensor<256xui8>) -> tensor<1xi8> {
  %0 = tosa.table %arg0, %arg1 : (tensor<1xi8>, tensor<256xui8>) -> tensor<1xi8>
  return %0 : tensor<1xi8>
}

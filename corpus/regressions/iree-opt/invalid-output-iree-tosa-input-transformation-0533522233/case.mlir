// RUN: iree-opt %s --iree-tosa-input-transformation-pipeline
// invalid-output: the output does not verify: 'linalg.index' op expected dim (0) to be lower than the number of loops (0) of the enclosing LinalgOp

func.func @f(%arg0: tensor<*xf32>) -> tensor<1xi32> {
  %0 = tosa.argmax %arg0 axis(0) : (tensor<*xf32>) -> tensor<1xi32>
  return %0 : tensor<1xi32>
}

// RUN: mlir-opt %s --tosa-to-tensor
// invalid-output: the output does not verify: expected type to be 'tensor<1x?xf32>' or a rank-reduced version. (size mismatch)
// The input breaks slice.inferred-size: No size is a -1 placeholder.

func.func @f(%arg0: tensor<2x2xf32>) -> tensor<1x2xf32> {
  %0 = tosa.const_shape  {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %1 = tosa.const_shape  {values = dense<[1, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %2 = tosa.slice %arg0, %0, %1 : (tensor<2x2xf32>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x2xf32>
  return %2 : tensor<1x2xf32>
}

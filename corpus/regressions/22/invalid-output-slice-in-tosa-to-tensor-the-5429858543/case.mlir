// RUN: mlir-opt %s --tosa-to-tensor
// invalid-output: the output does not verify: expected type to be 'tensor<?xf32>' or a rank-reduced version. (size mismatch)
// The input breaks slice.inferred-size: No size is a -1 placeholder.

func.func @f(%arg0: tensor<2xf32>) -> tensor<1xf32> {
  %0 = tosa.const_shape  {values = dense<0> : tensor<1xindex>} : () -> !tosa.shape<1>
  %1 = tosa.const_shape  {values = dense<-1> : tensor<1xindex>} : () -> !tosa.shape<1>
  %2 = tosa.slice %arg0, %0, %1 : (tensor<2xf32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<1xf32>
  return %2 : tensor<1xf32>
}

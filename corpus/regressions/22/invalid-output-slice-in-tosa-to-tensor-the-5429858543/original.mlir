// RUN: mlir-opt %s --tosa-to-tensor

func.func @f(%arg0: tensor<2xf64>) -> tensor<1xf64> {
  %0 = "tosa.const_shape"() {values = dense<1> : tensor<1xindex>} : () -> !tosa.shape<1>
  %1 = "tosa.const_shape"() {values = dense<-1> : tensor<1xindex>} : () -> !tosa.shape<1>
  %2 = "tosa.slice"(%arg0, %0, %1) : (tensor<2xf64>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<1xf64>
  return %2 : tensor<1xf64>
}

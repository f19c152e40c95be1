// RUN: mlir-opt %s --tosa-to-tensor

func.func @f(%arg0: tensor<5x2xf64>, %arg1: tensor<?x?xf64>, %arg2: tensor<3x2xf64>) -> tensor<3x2xf64> {
  %0 = "tosa.concat"(%arg2, %arg1, %arg0) {axis = 0 : i32} : (tensor<3x2xf64>, tensor<?x?xf64>, tensor<5x2xf64>) -> tensor<9x2xf64>
  %1 = "tosa.const_shape"() {values = dense<[0, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %2 = "tosa.const_shape"() {values = dense<[3, -1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %3 = "tosa.slice"(%0, %1, %2) : (tensor<9x2xf64>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<3x2xf64>
  return %3 : tensor<3x2xf64>
}

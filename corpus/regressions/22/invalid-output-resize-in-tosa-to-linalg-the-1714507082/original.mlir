// RUN: mlir-opt %s --pass-pipeline='builtin.module(func.func(tosa-to-linalg{aggressive-reduce-constant disable-tosa-decompositions}))'

func.func @f(%arg0: tensor<?x2x2x3xf32>) -> tensor<2x2x6x3xf32> {
  %0 = "tosa.const_shape"() {values = dense<[4, 3, 4, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %1 = "tosa.const_shape"() {values = dense<[-1, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %2 = "tosa.const_shape"() {values = dense<[-2, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %3 = "tosa.resize"(%arg0, %0, %1, %2) {mode = #tosa.resize_mode<BILINEAR>} : (tensor<?x2x2x3xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<2x2x6x3xf32>
  return %3 : tensor<2x2x6x3xf32>
}

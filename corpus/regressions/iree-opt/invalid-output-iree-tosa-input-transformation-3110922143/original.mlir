// RUN: iree-opt %s --iree-tosa-input-transformation-pipeline

func.func @f(%arg0: tensor<*xf32>) -> tensor<3x3x3x3x3xf32> {
  %0 = "tosa.const"() {values = dense<1> : tensor<1x1x3x1x3xi8>} : () -> tensor<1x1x3x1x3xi8>
  %1 = "tosa.cast"(%0) : (tensor<1x1x3x1x3xi8>) -> tensor<*xf32>
  %2 = "tosa.maximum"(%1, %arg0) {nan_mode = #tosa.nan_mode<IGNORE>} : (tensor<*xf32>, tensor<*xf32>) -> tensor<3x3x3x3x3xf32>
  return %2 : tensor<3x3x3x3x3xf32>
}

// RUN: iree-opt %s --iree-tosa-input-transformation-pipeline

func.func @f(%arg0: tensor<*xi16>) -> tensor<1xi32> {
  %0 = "tosa.argmax"(%arg0) {axis = 0 : i32, nan_mode = #tosa.nan_mode<IGNORE>} : (tensor<*xi16>) -> tensor<1xi32>
  return %0 : tensor<1xi32>
}

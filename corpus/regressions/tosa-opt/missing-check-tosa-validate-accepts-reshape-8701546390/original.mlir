// RUN: tosa-opt %s --tosa-attach-target='specification_version=1.1.draft profiles=pro_int extensions=dynamic,inexactround,int16' --tosa-validate=strict-op-spec-alignment

func.func @f(%arg0: tensor<1x1x2x1x64xf8E4M3FN>, %arg1: tensor<1x1x2x1x2xf8E8M0FNU>) -> (tensor<2x1x1x1x64xf8E4M3FN>, tensor<2x1x1x1x2xf8E8M0FNU>) {
  %0 = "tosa.const_shape"() {values = dense<[2, 1, 1, 1, 64]> : tensor<5xindex>} : () -> !tosa.shape<5>
  %1, %2 = "tosa.reshape_block_scaled"(%arg0, %arg1, %0) {block_size = #tosa.block_size<BLOCK_SIZE_32>} : (tensor<1x1x2x1x64xf8E4M3FN>, tensor<1x1x2x1x2xf8E8M0FNU>, !tosa.shape<5>) -> (tensor<2x1x1x1x64xf8E4M3FN>, tensor<2x1x1x1x2xf8E8M0FNU>)
  return %1, %2 : tensor<2x1x1x1x64xf8E4M3FN>, tensor<2x1x1x1x2xf8E8M0FNU>
}

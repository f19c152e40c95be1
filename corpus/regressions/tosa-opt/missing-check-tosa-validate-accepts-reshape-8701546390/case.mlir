// RUN: tosa-opt %s --tosa-attach-target='specification_version=1.1.draft profiles=pro_int extensions=dynamic,inexactround,int16' --tosa-validate=strict-op-spec-alignment
// missing-check: (f8E4M3FN, f8E8M0FNU, shape) -> (f8E4M3FN, f8E8M0FNU) needs mx_common and mx_fp8e4m3
// The input breaks types.profile: The target's profiles and extensions cover the types.

func.func @f(%arg0: tensor<1x2x64xf8E4M3FN>, %arg1: tensor<1x2x2xf8E8M0FNU>) -> tensor<2x1x64xf8E4M3FN> {
  %0 = tosa.const_shape  values(dense<[2, 1, 64]> : tensor<3xindex>) : () -> !tosa.shape<3>
  %1:2 = tosa.reshape_block_scaled %arg0, %arg1, %0 block_size<BLOCK_SIZE_32> : (tensor<1x2x64xf8E4M3FN>, tensor<1x2x2xf8E8M0FNU>, !tosa.shape<3>) -> (tensor<2x1x64xf8E4M3FN>, tensor<2x1x2xf8E8M0FNU>)
  return %1#0 : tensor<2x1x64xf8E4M3FN>
}

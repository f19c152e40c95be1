// RUN: mlir-opt %s --pass-pipeline='builtin.module(tosa-to-scf,func.func(tosa-to-linalg-named,tosa-to-linalg),tosa-to-tensor,tosa-to-arith{include-apply-rescale},func.func(linalg-fold-unit-extent-dims{use-rank-reducing-slices}),empty-tensor-to-alloc-tensor,one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops function-boundary-type-conversion=identity-layout-map},func.func(convert-linalg-to-affine-loops,affine-data-copy-generate{generate-dma=false fast-mem-space=0},affine-super-vectorize{virtual-vector-size=4}),canonicalize,convert-vector-to-scf)'

func.func @f(%arg0: tensor<1x1x3x1xf16>) -> tensor<1x1x2x1xf16> {
  %0 = "tosa.const"() {values = dense<0.0> : tensor<1xf16>} : () -> tensor<1xf16>
  %1 = "tosa.const"() {values = dense<0.0> : tensor<1xf16>} : () -> tensor<1xf16>
  %2 = "tosa.avg_pool2d"(%arg0, %0, %1) {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 3, 2>, kernel = array<i64: 1, 1>} : (tensor<1x1x3x1xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<1x1x2x1xf16>
  %3 = "tosa.sin"(%2) : (tensor<1x1x2x1xf16>) -> tensor<1x1x2x1xf16>
  return %3 : tensor<1x1x2x1xf16>
}

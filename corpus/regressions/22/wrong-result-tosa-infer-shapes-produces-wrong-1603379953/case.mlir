// RUN: mlir-opt %s --pass-pipeline='builtin.module(func.func(tosa-infer-shapes))'
// wrong-result: the output has no meaning on these inputs: tosa.transpose_conv2d: the number of output channels is both 3 and 1 [conv.output-channels]
// %arg0 = dense<[[[[100.0]], [[64.0]]], [[[-128.0]], [[-100.0]]], [[[-100.0]], [[-100.0]]]]> : tensor<3x2x1x1xf32>
// %arg1 = dense<-2.0> : tensor<1x1x1x1xf32>
// %arg2 = dense<128.0> : tensor<1xf32>
// expected dense<[[[[-72.0, 384.0, 328.0]], [[0.0, 328.0, 328.0]]]]> : tensor<1x2x1x3xf32>

func.func @f(%arg0: tensor<?x?x?x?xf32>, %arg1: tensor<1x1x1x1xf32>, %arg2: tensor<1xf32>) -> tensor<?x?x?x?xf32> {
  %0 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
  %1 = "tosa.const"() <{values = dense<0.000000e+00> : tensor<1xf32>}> : () -> tensor<1xf32>
  %2 = tosa.transpose_conv2d %arg1, %arg0, %arg2, %0, %1 {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x1x1x1xf32>, tensor<?x?x?x?xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<?x?x?x?xf32>
  return %2 : tensor<?x?x?x?xf32>
}

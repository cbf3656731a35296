package ops

// libraryNames adds to a built-in op's Aliases the rest of what NumPy, PyTorch and ONNX
// call it, or call a thing that it is the way to do. Searching ignores letter case.
var libraryNames = map[string]string{
	"variable": "initializer",
	"constant": "array tensor zeros ones full ConstantOfShape",
	"uniform":  "rand_like RandomUniform RandomUniformLike",
	"normal":   "randn_like standard_normal RandomNormal RandomNormalLike",

	"add":    "logical_or",
	"mul":    "logical_and",
	"div":    "true_divide",
	"matmul": "linear dense inner mv addmm",
	"pow":    "square",
	"abs":    "fabs",
	"round":  "around",
	"clip":   "hardtanh relu6",
	"cast":   "type float double long CastLike",

	"lte":   "less_equal LessOrEqual",
	"gte":   "greater_equal GreaterOrEqual",
	"eq":    "logical_not Not",
	"neq":   "not_equal logical_xor Xor",
	"where": "masked_fill",

	"mean":       "GlobalAveragePool adaptive_avg_pool2d",
	"maxElement": "any GlobalMaxPool",
	"minElement": "all",
	"logSumExp":  "ReduceLogSumExp",
	"cumsum":     "cumulative_sum",

	"logSoftmax":           "log_softmax",
	"crossEntropy":         "CrossEntropyLoss",
	"squaredError":         "mse_loss MSELoss",
	"addBias":              "bias_add",
	"layerNorm":            "layer_norm",
	"batchNormInference":   "batch_norm BatchNorm1d BatchNorm2d",
	"batchNormTrain":       "batch_norm BatchNorm1d BatchNorm2d BatchNormalization",
	"standardize":          "instance_norm InstanceNormalization MeanVarianceNormalization",
	"oneHot":               "one_hot",
	"convolution":          "conv1d conv3d correlate",
	"convolutionTranspose": "conv_transpose1d conv_transpose2d conv_transpose3d ConvTranspose2d",
	"maxpool":              "max_pool1d max_pool2d max_pool3d MaxPool2d",
	"avgpool":              "avg_pool1d avg_pool2d avg_pool3d AvgPool2d AveragePool",

	"reshape":         "ravel squeeze unflatten",
	"transpose":       "T permute_dims moveaxis movedim",
	"slice":           "split chunk",
	"concat":          "hstack vstack",
	"expandDims":      "expand_dims newaxis",
	"identity":        "clone contiguous",
	"scatterElements": "scatter_add",
	"stopGradient":    "stop_gradient no_grad",
	"zerosLike":       "zeros_like",
	"sumLike":         "sum_to_size",
	"broadcastLike":   "expand_as",
	"reshapeLike":     "view_as reshape_as",

	"while":      "while_loop",
	"emptyStack": "SequenceEmpty",
	"push":       "SequenceInsert",
	"pop":        "SequenceErase",
}

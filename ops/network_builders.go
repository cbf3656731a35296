package ops

// Softmax turns scores along axis into probabilities.
func (v Value) Softmax(axis int) Value { return v.Op("softmax", Attrs{"axis": Int(axis)}) }

// LogSoftmax gives the logarithm of Softmax.
func (v Value) LogSoftmax(axis int) Value { return v.Op("logSoftmax", Attrs{"axis": Int(axis)}) }

// CrossEntropy gives the mean loss of logits [N,C] against class numbers [N] or probabilities [N,C].
func (v Value) CrossEntropy(labels Value) Value { return v.Op("crossEntropy", nil, labels) }

// SquaredError gives the squared differences from target, added up and divided by the size of axis 0.
func (v Value) SquaredError(target Value) Value { return v.Op("squaredError", nil, target) }

// AddBias adds a vector along axis 1.
func (v Value) AddBias(bias Value) Value { return v.Op("addBias", nil, bias) }

// Dropout zeroes each element with chance rate, and scales up the rest.
func (v Value) Dropout(rate float64) Value { return v.Op("dropout", Attrs{"rate": Float(rate)}) }

// LayerNorm standardises v over its last axis, then scales and shifts it.
func (v Value) LayerNorm(scale, bias Value) Value { return v.Op("layerNorm", nil, scale, bias) }

// BatchNormInference standardises each channel by the given statistics, then scales and shifts it.
func (v Value) BatchNormInference(scale, bias, mean, variance Value) Value {
	return v.Op("batchNormInference", nil, scale, bias, mean, variance)
}

// BatchNormTrain standardises each channel by the batch's statistics, and updates the running ones.
func (v Value) BatchNormTrain(scale, bias, mean, variance Value) (y, newMean, newVariance Value) {
	y = v.Op("batchNormTrain", nil, scale, bias, mean, variance)
	return y, y.node.Output(1), y.node.Output(2)
}

// Standardize gives (v - mean) / sqrt(variance + epsilon) over axes, or over all.
// Its node's other outputs are the mean and the variance.
func (v Value) Standardize(epsilon float64, axes ...int) Value {
	return v.Op("standardize", Attrs{"epsilon": Float(epsilon), "axes": Ints(axes)})
}

// OneHot gives a row for each class number in v, with the type of like.
func (v Value) OneHot(like Value) Value { return v.Op("oneHot", nil, like) }

// Convolution slides filters [O,I,H,W] over the images v, [N,C,H,W]. attrs, which may be nil, sets
// stride, padding, dilation, groups and flip.
func (v Value) Convolution(filters Value, attrs Attrs) Value {
	return v.Op("convolution", attrs, filters)
}

// ConvolutionTranspose is Convolution run backwards, with filters [I,O,H,W] and the same attrs.
func (v Value) ConvolutionTranspose(filters Value, attrs Attrs) Value {
	return v.Op("convolutionTranspose", attrs, filters)
}

// Maxpool gives the greatest element of each window. For a stride or padding, use Value.Op.
func (v Value) Maxpool(dims ...int) Value { return v.Op("maxpool", Attrs{"dims": Ints(dims)}) }

// Avgpool gives the mean of each window. For a stride or padding, use Value.Op.
func (v Value) Avgpool(dims ...int) Value { return v.Op("avgpool", Attrs{"dims": Ints(dims)}) }

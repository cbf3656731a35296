package expression

import (
	"strings"

	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// plain drops what libraries spell differently, so that log_softmax and LogSoftmax are logSoftmax.
func plain(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// synonyms lists, by op, the plain names of functions that compute the same. An
// op's Aliases will not do, since searching also wants what is only related.
var synonyms = map[string]string{
	"add": "plus", "sub": "subtract", "mul": "multiply", "pow": "power", "mod": "remainder",
	"max": "maximum", "min": "minimum", "neg": "negative", "abs": "absolute fabs", "sgn": "sign", "log": "ln",
	"round": "rint around", "clip": "clamp", "cast": "astype to type", "matmul": "dot mm bmm mv", "sigmoid": "expit",
	"asin": "arcsin", "acos": "arccos", "atan": "arctan", "atan2": "arctan2", "asinh": "arcsinh", "acosh": "arccosh", "atanh": "arctanh",
	"lt": "less", "lte": "le lessequal lessorequal", "gt": "greater", "gte": "ge greaterequal greaterorequal", "eq": "equal",
	"neq": "ne notequal",
	"sum": "reducesum", "mean": "average reducemean", "prod": "reduceprod", "logSumExp": "reducelogsumexp",
	"maxElement": "amax reducemax", "minElement": "amin reducemin",
	"reshape": "view", "transpose": "t permute permutedims swapaxes", "concat": "cat concatenate", "expandDims": "unsqueeze",
	"repeat": "tile", "broadcast": "broadcastto expand", "gather": "take", "gatherElements": "takealongaxis takealongdim",
	"shapeOf": "shape", "identity": "clone copy contiguous", "stopGradient": "detach", "iota": "arange",
	"broadcastLike": "expandas", "reshapeLike": "viewas reshapeas", //nolint:misspell // PyTorch's expand_as, with its underscore dropped
	"uniform": "rand randomuniform", "normal": "randn randomnormal standardnormal",
	"convolution": "conv conv1d conv2d conv3d", "convolutionTranspose": "convtranspose convtranspose1d convtranspose2d convtranspose3d",
	"maxpool": "maxpool1d maxpool2d maxpool3d", "avgpool": "averagepool avgpool1d avgpool2d avgpool3d",
	"layerNorm": "layernormalization", "batchNormInference": "batchnormalization", "crossEntropy": "softmaxcrossentropyloss",
}

// formulas define, by plain name and count of arguments, functions that are no one op.
var formulas = map[string]map[int]string{
	"square":      {1: "a * a"},
	"rsqrt":       {1: "1 / sqrt(a)"},
	"reciprocal":  {1: "1 / a"},
	"log2":        {1: "log(a) / 0.6931471805599453"},
	"log10":       {1: "log(a) / 2.302585092994046"},
	"silu":        {1: "a * sigmoid(a)"},
	"swish":       {1: "a * sigmoid(a)"},
	"mish":        {1: "a * tanh(softplus(a))"},
	"relu6":       {1: "clip(a, 0, 6)"},
	"leakyrelu":   {1: "where(a > 0, a, a * 0.01)", 2: "where(a > 0, a, a * b)"},
	"logsigmoid":  {1: "-softplus(-a)"},
	"logicalnot":  {1: "a == 0"},
	"isnan":       {1: "a != a"},
	"oneslike":    {1: "zerosLike(a) + 1"},
	"linear":      {2: "matmul(a, b, transposeB=True)", 3: "matmul(a, b, transposeB=True) + c"},
	"gemm":        {2: "a @ b", 3: "a @ b + c"},
	"mseloss":     {2: "mean(square(a - b))"},
	"l1loss":      {2: "mean(abs(a - b))"},
	"embedding":   {2: "gather(b, a)"},
	"maskedfill":  {3: "where(b, c, a)"},
	"divide":      {2: "a / b"},
	"truedivide":  {2: "a / b"},
	"and":         {2: "a and b"},
	"logicaland":  {2: "a and b"},
	"or":          {2: "a or b"},
	"logicalor":   {2: "a or b"},
	"xor":         {2: "(a != 0) ^ (b != 0)"},
	"logicalxor":  {2: "(a != 0) ^ (b != 0)"},
	"floordivide": {2: "a // b"},
	"ravel":       {1: "reshape(a, -1)"},
}

// attrSynonyms lists, by attribute, the plain names that other libraries give it.
var attrSynonyms = map[string]string{
	"axis": "dim", "axes": "axis dim dims", "keepDims": "keepdim", "order": "axes dims perm", "shape": "size newshape", "dtype": "to",
	"epsilon": "eps", "rate": "p ratio", "dims": "kernelsize kernelshape", "stride": "strides", "padding": "pads", "dilation": "dilations",
	"groups": "group", "repetitions": "reps repeats", "min": "amin", "max": "amax",
}

// dtypeSynonyms has PyTorch's names. NumPy's byte is signed: see dtypeNamed.
var dtypeSynonyms = map[string]tensor.DType{
	"half": tensor.Float16, "float": tensor.Float32, "single": tensor.Float32, "double": tensor.Float64,
	"char": tensor.Int8, "byte": tensor.Uint8, "ubyte": tensor.Uint8, "short": tensor.Int16, "ushort": tensor.Uint16,
	"int": tensor.Int32, "long": tensor.Int64, "float4e2m1fn": tensor.Float4E2M1, "float8e8m0fnu": tensor.Float8E8M0,
}

// dtypeNamed returns the element type that a term such as half, bf16 or torch.float8_e4m3fn names.
func dtypeNamed(t *term) (tensor.DType, bool) {
	if isAmong(dotted(t), "np.byte numpy.byte") {
		return tensor.Int8, true
	}
	name := plain(t.text)
	for _, dtype := range tensor.DTypes() {
		if name == dtype.String() || name == dtype.Short() {
			return dtype, true
		}
	}
	dtype, known := dtypeSynonyms[name]
	return dtype, known
}

func isAmong(name, list string) bool {
	return strings.Contains(" "+list+" ", " "+name+" ") && name != ""
}

// opFor returns the op that a function's name means, or nil.
func opFor(name string) (found *ops.Def) {
	for _, def := range ops.Defs() {
		if def.Name == name {
			return def
		}
		if plain(def.Name) == plain(name) || isAmong(plain(name), synonyms[def.Name]) {
			found = def
		}
	}
	return found
}

func attrFor(def *ops.Def, name string) (ops.AttrDef, error) {
	for _, bySynonym := range []bool{false, true} {
		for _, attr := range def.Attrs {
			if plain(attr.Name) == plain(name) || bySynonym && isAmong(plain(name), attrSynonyms[attr.Name]) {
				return attr, nil
			}
		}
	}
	return def.Attr(name)
}

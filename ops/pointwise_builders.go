package ops

import "github.com/gradwire/gradwire/tensor"

// Add gives v + b.
func (v Value) Add(b Value) Value { return v.Op("add", nil, b) }

// Sub gives v - b.
func (v Value) Sub(b Value) Value { return v.Op("sub", nil, b) }

// Mul gives v * b, element by element.
func (v Value) Mul(b Value) Value { return v.Op("mul", nil, b) }

// Div gives v / b.
func (v Value) Div(b Value) Value { return v.Op("div", nil, b) }

// Pow gives v to the power b.
func (v Value) Pow(b Value) Value { return v.Op("pow", nil, b) }

// Max gives the greater of v and b.
func (v Value) Max(b Value) Value { return v.Op("max", nil, b) }

// Min gives the lesser of v and b.
func (v Value) Min(b Value) Value { return v.Op("min", nil, b) }

// Atan2 gives the angle of the point (b, v).
func (v Value) Atan2(b Value) Value { return v.Op("atan2", nil, b) }

// Lt gives 1 where v < b and 0 elsewhere, in v's element type.
func (v Value) Lt(b Value) Value { return v.Op("lt", nil, b) }

// Lte gives 1 where v <= b and 0 elsewhere, in v's element type.
func (v Value) Lte(b Value) Value { return v.Op("lte", nil, b) }

// Gt gives 1 where v > b and 0 elsewhere, in v's element type.
func (v Value) Gt(b Value) Value { return v.Op("gt", nil, b) }

// Gte gives 1 where v >= b and 0 elsewhere, in v's element type.
func (v Value) Gte(b Value) Value { return v.Op("gte", nil, b) }

// Eq gives 1 where v == b and 0 elsewhere, in v's element type.
func (v Value) Eq(b Value) Value { return v.Op("eq", nil, b) }

// Neq gives 1 where v != b and 0 elsewhere, in v's element type.
func (v Value) Neq(b Value) Value { return v.Op("neq", nil, b) }

// AddScalar is Add with a number of v's element type.
func (v Value) AddScalar(b float64) Value { return v.Add(v.Scalar(b)) }

// SubScalar is Sub with a number of v's element type.
func (v Value) SubScalar(b float64) Value { return v.Sub(v.Scalar(b)) }

// MulScalar is Mul with a number of v's element type.
func (v Value) MulScalar(b float64) Value { return v.Mul(v.Scalar(b)) }

// DivScalar is Div with a number of v's element type.
func (v Value) DivScalar(b float64) Value { return v.Div(v.Scalar(b)) }

// PowScalar is Pow with a number of v's element type.
func (v Value) PowScalar(b float64) Value { return v.Pow(v.Scalar(b)) }

// MaxScalar is Max with a number of v's element type.
func (v Value) MaxScalar(b float64) Value { return v.Max(v.Scalar(b)) }

// MinScalar is Min with a number of v's element type.
func (v Value) MinScalar(b float64) Value { return v.Min(v.Scalar(b)) }

// LtScalar is Lt with a number of v's element type.
func (v Value) LtScalar(b float64) Value { return v.Lt(v.Scalar(b)) }

// LteScalar is Lte with a number of v's element type.
func (v Value) LteScalar(b float64) Value { return v.Lte(v.Scalar(b)) }

// GtScalar is Gt with a number of v's element type.
func (v Value) GtScalar(b float64) Value { return v.Gt(v.Scalar(b)) }

// GteScalar is Gte with a number of v's element type.
func (v Value) GteScalar(b float64) Value { return v.Gte(v.Scalar(b)) }

// EqScalar is Eq with a number of v's element type.
func (v Value) EqScalar(b float64) Value { return v.Eq(v.Scalar(b)) }

// NeqScalar is Neq with a number of v's element type.
func (v Value) NeqScalar(b float64) Value { return v.Neq(v.Scalar(b)) }

// Neg gives -v.
func (v Value) Neg() Value { return v.Op("neg", nil) }

// Abs gives the magnitude of each element.
func (v Value) Abs() Value { return v.Op("abs", nil) }

// Sgn gives -1, 0 or 1 by the sign of each element.
func (v Value) Sgn() Value { return v.Op("sgn", nil) }

// Exp gives e to the power of each element.
func (v Value) Exp() Value { return v.Op("exp", nil) }

// Expm1 gives exp(v) - 1, exact near 0.
func (v Value) Expm1() Value { return v.Op("expm1", nil) }

// Log gives the natural logarithm of each element.
func (v Value) Log() Value { return v.Op("log", nil) }

// Log1p gives log(1 + v), exact near 0.
func (v Value) Log1p() Value { return v.Op("log1p", nil) }

// Sqrt gives the square root of each element.
func (v Value) Sqrt() Value { return v.Op("sqrt", nil) }

// Floor rounds each element down.
func (v Value) Floor() Value { return v.Op("floor", nil) }

// Ceil rounds each element up.
func (v Value) Ceil() Value { return v.Op("ceil", nil) }

// Sin gives the sine of each element, which is in radians.
func (v Value) Sin() Value { return v.Op("sin", nil) }

// Cos gives the cosine of each element, which is in radians.
func (v Value) Cos() Value { return v.Op("cos", nil) }

// Tan gives the tangent of each element, which is in radians.
func (v Value) Tan() Value { return v.Op("tan", nil) }

// Asin gives the inverse sine of each element.
func (v Value) Asin() Value { return v.Op("asin", nil) }

// Acos gives the inverse cosine of each element.
func (v Value) Acos() Value { return v.Op("acos", nil) }

// Atan gives the inverse tangent of each element.
func (v Value) Atan() Value { return v.Op("atan", nil) }

// Sinh gives the hyperbolic sine of each element.
func (v Value) Sinh() Value { return v.Op("sinh", nil) }

// Cosh gives the hyperbolic cosine of each element.
func (v Value) Cosh() Value { return v.Op("cosh", nil) }

// Tanh gives the hyperbolic tangent of each element.
func (v Value) Tanh() Value { return v.Op("tanh", nil) }

// Asinh gives the inverse hyperbolic sine of each element.
func (v Value) Asinh() Value { return v.Op("asinh", nil) }

// Acosh gives the inverse hyperbolic cosine of each element.
func (v Value) Acosh() Value { return v.Op("acosh", nil) }

// Atanh gives the inverse hyperbolic tangent of each element.
func (v Value) Atanh() Value { return v.Op("atanh", nil) }

// Erf gives the error function of each element.
func (v Value) Erf() Value { return v.Op("erf", nil) }

// Relu gives max(v, 0).
func (v Value) Relu() Value { return v.Op("relu", nil) }

// Sigmoid gives 1 / (1 + exp(-v)).
func (v Value) Sigmoid() Value { return v.Op("sigmoid", nil) }

// Gelu gives v times the Gaussian distribution function of v, exactly.
func (v Value) Gelu() Value { return v.Op("gelu", nil) }

// Softplus gives log(1 + exp(v)), without overflow.
func (v Value) Softplus() Value { return v.Op("softplus", nil) }

// Where gives a where v is not zero, and b elsewhere.
func (v Value) Where(a, b Value) Value { return v.Op("where", nil, a, b) }

// Cast converts the element type.
func (v Value) Cast(dtype tensor.DType) Value { return v.Op("cast", Attrs{"dtype": DType(dtype)}) }

// Clip holds v between low and high, either of which may be infinite.
func (v Value) Clip(low, high float64) Value {
	return v.Op("clip", Attrs{"min": Float(low), "max": Float(high)})
}

package conv

import "math"

// Activation is a function of each element x. All of them keep NaN.
type Activation int

// The assembly knows these by number.
const (
	Identity Activation = iota
	// Clip holds x between Low and High.
	Clip
	// Leaky is x where that is above Low, and x × Slope elsewhere.
	Leaky
	// HardSwish is x times the Clip of x × Slope + Offset.
	HardSwish
	// Swish is x × sigmoid(x), within 5 units in the last place. Below -88, where that is less than 1e-36, it may give -0.
	Swish
)

// Constants are those of an Activation.
type Constants [4]float32

// The indexes of Constants.
const (
	Low = iota
	High
	Slope
	Offset
)

func (c *Constants) clip(x float32) float32 {
	if x < c[Low] {
		x = c[Low]
	}
	if x > c[High] {
		x = c[High]
	}
	return x
}

// of is the Go version of the assembly.
func (a Activation) of(x float32, c *Constants) float32 {
	switch {
	case a == Clip:
		return c.clip(x)
	case a == Leaky && !(x > c[Low]):
		return x * c[Slope]
	case a == HardSwish:
		return x * c.clip(float32(x*c[Slope])+c[Offset])
	case a == Swish:
		return float32(float64(x) / (1 + math.Exp(-float64(x))))
	}
	return x
}

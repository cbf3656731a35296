package cpu

import (
	"math"
	"testing"
)

// The wanted values are those of C's library.
func TestFunctionsAtTheEndsOfFloat64(t *testing.T) {
	for name, c := range map[string]struct{ got, want float64 }{
		"exponential(709.7)":      {exponential(709.7), 1.6549840276802644e+308},
		"exponential(-720)":       {exponential(-720), 2.0322308024e-313},
		"logarithm(5e-324)":       {logarithm(5e-324), -744.4400719213812},
		"cosh(-710.3)":            {cosh(-710.3), 1.5077887555909713e+308},
		"sinh(-710.3)":            {sinh(-710.3), -1.5077887555909713e+308},
		"sinh(709.6)":             {sinh(709.6), 7.487457372484647e+307},
		"floatPower(1e-320, 0.3)": {floatPower(1e-320, 0.3), 9.999966601417993e-97},
		"floatPower(-1e-310, 1)":  {floatPower(-1e-310, 1), -1e-310},
		"floatPower(-1.0000000000000007, 1000000000000001)": {floatPower(-1.0000000000000007, 1000000000000001), -1.9466964637486852},
		"floatPower(-1, 1e+300)":                            {floatPower(-1, 1e+300), 1.0},
		"floatPower(0, 1e+300)":                             {floatPower(0, 1e+300), 0.0},
		"floatPower(5e-324, 0)":                             {floatPower(5e-324, 0), 1.0},
		"angle(-1e-310, -1e+100)":                           {atan2(-1e-310, -1e+100), -3.141592653589793},
	} {
		if !(math.Abs(c.got-c.want) <= 1e-10*math.Abs(c.want)) {
			t.Errorf("%s is %v, want %v", name, c.got, c.want)
		}
	}
}

package humanize

import (
	"math"
	"testing"
	"time"
)

func TestWording(t *testing.T) {
	names := []string{"relu", "matmul", "x", "quotient"}
	for _, c := range [][2]string{
		{Bytes(1023), "1023 B"}, {Bytes(4000), "3.9 KiB"}, {Bytes(1 << 62), "4.0 EiB"},
		{Duration(41 * time.Microsecond), "41 µs"}, {Duration(1500 * time.Microsecond), "1.5 ms"}, {Duration(time.Minute), "60 s"},
		{Duration(9970 * time.Microsecond), "10 ms"}, {Duration(999700 * time.Nanosecond), "1.0 ms"},
		{Count(1, "node"), "1 node"}, {Count(0, "node"), "0 nodes"},
		{Count(18009, "step"), "18,009 steps"}, {Whole(999), "999"}, {Whole(-100000), "-100,000"}, {Whole(1234567), "1,234,567"},
		{Number(0.0119352), "0.01194"}, {Number(-3.32911e-8), "-3.329e-8"}, {Number(3e38), "3e38"}, {Number(1234567), "1.235e6"},
		{Number(float64(float32(0.1))), "0.1"}, {Number(1.0000001), "1.0000001"}, {Number(1000.24), "1000.2"}, {Number(65504), "65504"},
		{Number(0), "0"}, {Number(math.NaN()), "NaN"}, {Number(math.Inf(-1)), "-Inf"},
		{Rate(3000, time.Microsecond), "3.0"}, {Rate(0, time.Second), ""},
		{Nearest("MatMul", names), "matmul"}, {Nearest("y", names), ""}, {Nearest("重みの行列", names), ""},
		{Suggest("rleu", names), `; did you mean "relu"?`},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

package human

import (
	"testing"
	"time"
)

func TestWording(t *testing.T) {
	names := []string{"relu", "matmul", "x", "quotient"}
	for _, c := range [][2]string{
		{Bytes(1023), "1023 B"}, {Bytes(4000), "3.9 KiB"}, {Bytes(1 << 62), "4.0 EiB"},
		{Duration(41 * time.Microsecond), "41 µs"}, {Duration(1500 * time.Microsecond), "1.5 ms"}, {Duration(time.Minute), "60 s"},
		{Count(1, "node"), "1 node"}, {Count(0, "node"), "0 nodes"},
		{Rate(3000, time.Microsecond), "3.0"}, {Rate(0, time.Second), ""},
		{Nearest("MatMul", names), "matmul"}, {Nearest("y", names), ""}, {Nearest("重みの行列", names), ""},
		{Suggest("rleu", names), `; did you mean "relu"?`},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

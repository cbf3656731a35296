package expression

import (
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/internal/test/testgraph"
	"github.com/gradwire/gradwire/model"
)

const typed = `x = weight = [0.1, 300]; h = constant {"dtype": "float16"} = [2, 4]; u = constant {"dtype": "uint8"} = [3, 255]
	n = int = [100000, 8]; s = constant {"dtype": "string"} = ["cat", "dog"]`

func TestExpressionsKnowEveryElementType(t *testing.T) {
	checked := doctest.Parse(t, typed).Check(model.Options{})
	for text, want := range map[string]string{
		"x.half()":                            "f16 0.1 300",
		"x.bfloat16() + 1":                    "bf16 1.1 300",
		"x.to(torch.float16) * h":             "f16 0.2 1200",
		"x.to(torch.float8_e4m3fn).float()":   "f32 0.1015625 288",
		"cast(x, bf16).type(h.dtype)":         "f16 0.1001 300",
		"np.uint8(x)":                         "u8 0 255",
		"u.astype(np.byte)":                   "i8 3 -1",
		"u.short().byte() - 9":                "u8 250 246",
		"u / 255":                             "f32 0.011764706 1",
		"n / h":                               "f16 49984 2",
		"np.uint64(18446744073709551615) - 1": "u64 18446744073709551614",
		"np.float64(0.1)":                     "f64 0.1",
		"int(-2.5)":                           "i32 -2",
		`s == "dog"`:                          "bool false true",
		`"dog" != s`:                          "bool true false",
	} {
		t.Run(text, func(t *testing.T) {
			result, err := Add(checked, nil, text, model.Position{})
			testgraph.Must(t, err)
			value := testgraph.Run(t, nil, testgraph.Find(t, result.Document.Check(model.Options{}), result.Value.Node)...)[0]
			got := []string{value.DType().Short()}
			for i := range value.Len() {
				got = append(got, value.Text(i))
			}
			if strings.Join(got, " ") != want {
				t.Errorf("got %v, want %s", got, want)
			}
		})
	}
	for text, want := range map[string]string{
		"h * 70000": "70000 cannot be float16", "h * 1e-8": "would be 0 in float16", "u + 256": "256 cannot be uint8",
		"np.uint8(-1)": "-1 cannot be uint8", "x.half(1)": "half takes 1 value", `x == "dog"`: `there is no node "dog"`,
	} {
		_, err := Add(checked, nil, text, model.Position{})
		testgraph.WantError(t, err, want)
	}
}

package expression

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/internal/test/doctest"
	"github.com/gradwire/gradwire/model"
)

const given = `x = weight = [[1, -2, 3], [4, 5, -6]]; fc.w = weight = [1, 0, 2]; a/b = constant = 2; i = int = [7, -7]
	image = constant {"shape": [1, 1, 4, 4]} = 1; parts = standardize x`

func add(t *testing.T, text string) (Result, error) {
	t.Helper()
	return Add(doctest.Parse(t, given).Check(model.Options{}), nil, text, model.Position{})
}

func TestExpressionsMeanWhatTheyDoInPython(t *testing.T) {
	for text, want := range map[string][]float64{
		"h = relu(x @ fc.w + 1)":                      {8, 0},
		`-"a/b" ** 2 + 2 ** -1 * 3 - 1 - 1`:           {-4.5},
		"0 < x[0] < 2":                                {1, 0, 0},
		"i // 2 + i % 2 * 10":                         {13, 6},
		"x.T[1]":                                      {-2, 5},
		"x[..., ::-2][-1, None]":                      {-6, 4},
		"x[:, [2, 0]].sum(dim=0, keepdim=True)":       {-3, 5},
		"np.maximum(x, 0).max(1)":                     {3, 5},
		"ReduceSum(x, axes=[1])":                      {2, 3},
		"torch.cat([x, x], dim=1).shape":              {2, 6},
		"x.view(3, 2).transpose(0, 1).flatten()":      {1, 3, 5, -2, 4, -6},
		"image.flatten(start_dim=1).shape":            {1, 16},
		"x[None].squeeze(dim=0).shape":                {2, 3},
		"x.sum().flatten()":                           {5},
		"y = x.abs(); F.linear(y, y)[0]":              {14, 32},
		"(x if x > 0 else 9)[0].clamp(max=5)":         {1, 5, 3},
		"i.astype(np.float32) / 2":                    {3.5, -3.5},
		"~(i > 0) | (i == 8)":                         {0, 1},
		"F.conv2d(image, image, padding=1).sum()":     {100},
		"max_pool2d(image, 2, stride=2).squeeze()[0]": {1, 1},
		`"parts:1" * 6`:                               {5},
		"i / 2":                                       {3.5, -3.5},
		"torch.div(i, 2) + np.true_divide(i, 0.5)":    {17.5, -17.5},
		"div(i, 2)":                                   {3, -3},
		"x[0] and fc.w":                               {1, 0, 1},
		"np.logical_or(x[0], fc.w)":                   {1, 1, 1},
		"np.logical_xor(x[0], fc.w)":                  {0, 1, 0},
		"(i > 0) & (i < 9) | (i == 8) & 1":            {1, 0},
		"x.argmax(1) == [2, 1]":                       {1, 1},
		"np.argmin(x, axis=0).shape":                  {3},
		"argmax(x, 1).shape":                          {2, 1},
		"ReduceSum(x, 1).shape":                       {2, 1},
		"cos(np.pi) * -(-.5e1)":                       {-5},
	} {
		result, err := add(t, text)
		if err != nil || result.Mismatch != nil || len(result.Variables) > 0 {
			t.Errorf("%s: %v, %v, %v", text, err, result.Mismatch, result.Variables)
			continue
		}
		t.Run(text, func(t *testing.T) {
			doctest.Run(t, result.Document.Check(model.Options{}), result.Value.Node).Expect(t, doctest.Values{result.Value.Node: want})
		})
	}
}

func TestNewVariablesFit(t *testing.T) {
	for text, want := range map[string]string{
		"relu(in @ w + b)":                  "[in w b] f32[1,4]",
		"cross_entropy(x @ w + b, labels)":  "[w b labels] f32[]",
		"layer_norm(x, gamma, beta) - goal": "[gamma beta goal] f32[2,3]",
		"conv2d(picture, filters, bias)":    "[picture filters bias] f32[1,1,1,1]",
		"i * n + 1":                         "[n] i64[2]",
	} {
		result, err := add(t, text)
		if err != nil {
			t.Fatal(text, err)
		}
		if got := fmt.Sprint(result.Variables, " ", result.Type); got != want || len(result.Document.Check(model.Options{}).Problems) > 0 {
			t.Errorf("%s: got %s, want %s: %v", text, got, want, result.Mismatch)
		}
	}
}

func TestErrorsPointAtTheColumn(t *testing.T) {
	for text, want := range map[string]string{
		"":                        "column 1: expected a value",
		"é + reul(x)":             `column 5: unknown op "reul"; did you mean "relu"?`,
		"relu(x":                  "column 5: this ( is never closed",
		"x x":                     "column 3: expected an operator",
		"i * 0.5":                 "column 5: 0.5 cannot be int64",
		"sum(x, axs=1)":           `column 8: sum: there is no attribute "axs"`,
		"x = x + 1":               `column 1: there is a node "x" already`,
		`1 + "a/c"`:               `column 5: there is no node "a/c"; did you mean "a/b"?`,
		"x[0, 0, 0]":              "column 2: there are too many indices",
		"matmul(x)":               "column 1: matmul needs a value for b",
		"i & 3":                   "column 3: & works on the bits",
		"~i":                      "column 1: ~ works on the bits",
		"np.cumsum(x)":            "give axis=",
		"np.take(x, [1])":         "give axis=",
		"F.softmax(image)":        "give axis=",
		"F.pad(x, (1, 1))":        "give before= and after=",
		"np.repeat(fc.w, 2)":      "use tile",
		"np.dot(image, image)":    "use @",
		"arange(2, 5)":            "give only the count",
		"np.random.normal(0, 1)":  "give only size=",
		"MaxPool(image, 2)":       "give strides=",
		"avg_pool2d(image,2,2,1)": "counts the padding",
		strings.Repeat("(", 9999): "nested too deeply",
	} {
		_, err := add(t, text)
		doctest.ExpectError(t, err, want)
	}
	if result, _ := add(t, "x @ x"); result.Mismatch == nil || result.Mismatch.Column != 3 {
		t.Errorf("the mismatch is %v", result.Mismatch)
	}
}

func TestAnyTextGivesAnErrorOrNodesThatCheckAsPromised(t *testing.T) {
	words := strings.Fields(
		`x x i n n 1 0 .5 None + - @ // < ~ ( ) ) [ ] , , : ... .T sum( max( cat( reshape( flatten( square( rand( axis= h= ; "a/b"`)
	checked, random := doctest.Parse(t, given).Check(model.Options{}), rand.New(rand.NewPCG(1, 2))
	for range 8000 {
		text := ""
		for range 1 + random.IntN(7) {
			text += words[random.IntN(len(words))] + " "
		}
		if result, err := Add(checked, nil, text, model.Position{}); err == nil {
			if problems := checked.After(result.Document).Problems; (len(problems) > 0) != (result.Mismatch != nil) {
				t.Fatalf("%s: %v, but the mismatch is %v", text, problems, result.Mismatch)
			}
		}
	}
}

func TestFlattenAndSqueezeFollowALaterChangeOfSize(t *testing.T) {
	checked := doctest.Parse(t, `x = variable {"shape": ["N", "T", 1, 2]} = 1`).Check(model.Options{Dims: map[string]int{"N": 2, "T": 3}})
	for text, want := range map[string][]float64{"x.flatten(1).shape": {2, 12}, "x.squeeze(2).shape": {2, 6, 2}} {
		result, err := Add(checked, nil, text, model.Position{})
		if err != nil {
			t.Fatal(err)
		}
		longer := result.Document.Check(model.Options{Dims: map[string]int{"N": 2, "T": 6}})
		doctest.Run(t, longer, result.Value.Node).Expect(t, doctest.Values{result.Value.Node: want})
	}
}

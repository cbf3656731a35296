package diagram

import "testing"

func TestShortName(t *testing.T) {
	for name, want := range map[string]string{
		"logits":                               "logits",
		"/layer1/layer1.0/conv1/Conv_output_0": "layer1.0/conv1",
		"/layer1/layer1.0/downsample/downsample.0/Conv_output_0": "downsample.0",
		"/Flatten_output_0":               "Flatten",
		"encoder.layers.0.linear1.weight": "linear1.weight",
		"averyveryverylongname.0":         "averyveryverylongname.0",
		"/":                               "/",
	} {
		if got := ShortName(name); got != want {
			t.Errorf("%q gives %q, want %q", name, got, want)
		}
	}
}

package imagefile

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
)

// redThenGreyBlue is one row of two pixels.
func redThenGreyBlue() image.Image {
	picture := image.NewNRGBA(image.Rect(0, 0, 2, 1))
	picture.Set(0, 0, color.NRGBA{255, 0, 0, 255})
	picture.Set(1, 0, color.NRGBA{51, 51, 255, 255})
	return picture
}

func write(t *testing.T, name string, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestLayoutsAndScalings(t *testing.T) {
	for want, f := range map[string]model.ImageFeed{
		"f32[1,3,1,2] [1 0.2 0 0.2 0 1]":       {Layout: "NCHW", Channels: 3, Scaling: "0..1"},
		"f32[1,1,2,3] [255 0 0 51 51 255]":     {Layout: "NHWC", Channels: 3, Scaling: "0..255"},
		"f32[1,2,4] [1 -1 -1 1 -0.6 -0.6 1 1]": {Layout: "HWC", Channels: 4, Scaling: "-1..1"},
		"f32[1,2] [76 74]":                     {Layout: "HW", Channels: 1, Scaling: "0..255"},
		"f32[1,2,2] [76 74 76 74]":             {Layout: "CHW", Channels: 1, Height: 2, Scaling: "0..255"},
	} {
		if got, err := Tensor(redThenGreyBlue(), f); err != nil || got.String() != want {
			t.Errorf("%+v gives %v, %v; want %s", f, got, err, want)
		}
	}
	got, err := Tensor(redThenGreyBlue(), model.ImageFeed{Layout: "CHW", Channels: 3, Scaling: "imagenet"})
	if err != nil || math.Abs(got.Float(0)-2.2489) > 1e-4 || math.Abs(got.Float(4)+1.8044) > 1e-4 {
		t.Errorf("imagenet gives %v, %v", got, err)
	}
}

func TestGuessFollowsTheVariable(t *testing.T) {
	batch := ops.Dim{Name: "N"}
	for want, dims := range map[model.ImageFeed]ops.Dims{
		{Layout: "NCHW", Channels: 3, Scaling: "0..1"}:                          nil,
		{Layout: "NCHW", Channels: 3, Height: 224, Width: 200, Scaling: "0..1"}: append(ops.Dims{batch}, ops.Sizes(3, 224, 200)...),
		{Layout: "NHWC", Channels: 1, Height: 28, Width: 28, Scaling: "0..1"}:   ops.Sizes(1, 28, 28, 1),
		{Layout: "HW", Channels: 1, Width: 8, Scaling: "0..1"}:                  {batch, {Size: 8}},
	} {
		if got := Guess(redThenGreyBlue(), dims); got != want {
			t.Errorf("%v gives %+v, want %+v", dims, got, want)
		}
	}
}

func TestFiles(t *testing.T) {
	var asPNG, asJPEG bytes.Buffer
	if err := png.Encode(&asPNG, redThenGreyBlue()); err != nil {
		t.Fatal(err)
	}
	if err := jpeg.Encode(&asJPEG, redThenGreyBlue(), nil); err != nil {
		t.Fatal(err)
	}
	for _, data := range [][]byte{asPNG.Bytes(), asJPEG.Bytes()} {
		if picture, err := Read(write(t, "photo.JPG", data)); err != nil || picture.Bounds().Dx() != 2 {
			t.Errorf("got %v", err)
		}
		if _, err := Read(write(t, "cut.png", data[:len(data)-20])); err == nil || !strings.Contains(err.Error(), "cut.png") {
			t.Errorf("a cut-off picture gives %v", err)
		}
	}
}

// A scanner's 12-bit levels, kept in a 16-bit PNG, would fall into 16 steps at 8 bits.
func TestSixteenBitsAreKept(t *testing.T) {
	scan, tinted := image.NewGray16(image.Rect(0, 0, 2, 1)), image.NewNRGBA64(image.Rect(0, 0, 1, 1))
	scan.SetGray16(0, 0, color.Gray16{100})
	scan.SetGray16(1, 0, color.Gray16{4000})
	tinted.SetNRGBA64(0, 0, color.NRGBA64{1, 300, 65535, 2})
	for _, c := range []struct {
		picture image.Image
		feed    model.ImageFeed
		want    []float64
	}{
		{scan, model.ImageFeed{Layout: "HW", Channels: 1}, []float64{100, 4000}},
		{scan, model.ImageFeed{Layout: "HWC", Channels: 3, Width: 1}, []float64{2050, 2050, 2050}},
		{tinted, model.ImageFeed{Layout: "CHW", Channels: 4}, []float64{1, 300, 65535, 2}},
	} {
		var file bytes.Buffer
		if err := png.Encode(&file, c.picture); err != nil {
			t.Fatal(err)
		}
		picture, err := Read(write(t, "deep.png", file.Bytes()))
		if err != nil {
			t.Fatal(err)
		}
		c.feed.Scaling = "0..1"
		got, err := Tensor(picture, c.feed)
		if err != nil || got.Len() != len(c.want) {
			t.Fatalf("%+v gives %v, %v", c.feed, got, err)
		}
		for i, want := range c.want {
			if level := got.Float(i) * math.MaxUint16; math.Abs(level-want) > 0.01 {
				t.Errorf("%+v: level %d is %v, want %v", c.feed, i, level, want)
			}
		}
	}
}

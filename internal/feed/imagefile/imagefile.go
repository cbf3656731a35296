// Package imagefile reads PNG and JPEG pictures as tensors.
package imagefile

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg" // registers the format
	_ "image/png"  // registers the format
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/disintegration/imaging"
	"golang.org/x/image/draw"

	"github.com/gradwire/gradwire/internal/base/limits"
	"github.com/gradwire/gradwire/internal/base/memory"
	"github.com/gradwire/gradwire/internal/files/userfile"
	"github.com/gradwire/gradwire/model"
	"github.com/gradwire/gradwire/ops"
	"github.com/gradwire/gradwire/tensor"
)

// The choices for a model.ImageFeed, the default first.
var (
	Layouts  = []string{"NCHW", "NHWC", "CHW", "HWC", "HW"}
	Scalings = []string{"0..1", "0..255", "-1..1", "imagenet"}
)

// The statistics of ImageNet's channels, which most pretrained classifiers expect to be taken out.
var (
	imagenetMean      = [3]float32{0.485, 0.456, 0.406}
	imagenetDeviation = [3]float32{0.229, 0.224, 0.225}
)

// Extensions lists those of the files that Read takes.
func Extensions() []string { return []string{".png", ".jpg", ".jpeg"} }

// Is reports whether path is named as a picture.
func Is(path string) bool { return slices.Contains(Extensions(), strings.ToLower(filepath.Ext(path))) }

// Read returns a picture, turned upright if a camera marked it so.
func Read(path string) (image.Image, error) {
	const bytesPerPixel = 24 // decoded, turned, and then as floats
	data, err := userfile.Read(path)
	if err != nil {
		return nil, err
	}
	config, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%s: this is not a whole PNG or JPEG picture: %w", path, err)
	}
	if max(config.Width, config.Height) > limits.PictureSide {
		return nil, fmt.Errorf("%s: the picture is %d by %d, and the limit for a side is %d", path, config.Width,
			config.Height, limits.PictureSide)
	}
	if err := memory.Check(int64(config.Width) * int64(config.Height) * bytesPerPixel); err != nil {
		return nil, fmt.Errorf("%s: the picture %w", path, err)
	}
	picture, err := imaging.Decode(bytes.NewReader(data), imaging.AutoOrientation(true))
	if err != nil {
		return nil, fmt.Errorf("%s: the picture is damaged or cut off: %w", path, err)
	}
	return picture, nil
}

// Guess returns the way of reading picture that suits a variable's shape, which may be nil.
func Guess(picture image.Image, dims ops.Dims) model.ImageFeed {
	f := model.ImageFeed{Layout: Layouts[0], Channels: 3, Scaling: Scalings[0]}
	if grey := picture.ColorModel(); grey == color.GrayModel || grey == color.Gray16Model {
		f.Channels = 1
	}
	isChannels := func(dim ops.Dim) bool { return dim.Size == 1 || dim.Size == 3 || dim.Size == 4 }
	switch rank := len(dims); {
	case rank == 2:
		f.Layout, f.Channels = "HW", 1
	case rank != 3 && rank != 4:
		return f
	case !isChannels(dims[rank-3]) && isChannels(dims[rank-1]):
		f.Layout = "NHWC"[4-rank:]
	default:
		f.Layout = "NCHW"[4-rank:]
	}
	size := func(axis string) int {
		if i := strings.Index(f.Layout, axis); i >= 0 {
			return dims[i].Size // 0 for a name
		}
		return 0
	}
	f.Channels, f.Height, f.Width = cmp.Or(size("C"), f.Channels), size("H"), size("W")
	return f
}

// Tensor returns picture as float32, stretched to f's size. A size of 0 keeps the picture's own.
func Tensor(picture image.Image, f model.ImageFeed) (*tensor.Tensor, error) {
	height, width := cmp.Or(f.Height, picture.Bounds().Dy()), cmp.Or(f.Width, picture.Bounds().Dx())
	if err := verify(f, height, width); err != nil {
		return nil, err
	}
	// Resizing goes across first, so on the way it holds the new width at the old height.
	if err := memory.Check(int64(width) * int64(picture.Bounds().Dy()) * stretchingBytes(picture)); err != nil {
		return nil, fmt.Errorf("stretching the picture %w", err)
	}
	sizes := map[rune]int{'N': 1, 'C': f.Channels, 'H': height, 'W': width}
	var shape tensor.Shape
	for _, axis := range f.Layout {
		shape = append(shape, sizes[axis])
	}
	stride := map[rune]int{}
	for i, axis := range f.Layout {
		stride[axis] = shape.Strides()[i]
	}
	level, t := levels(picture, width, height, f.Channels == 1), tensor.Zeros(tensor.Float32, shape...)
	out, down, across := tensor.Data[float32](t), stride['H'], stride['W']
	for channel := range f.Channels {
		plane := out[channel*stride['C']:]
		for y := range height {
			for x := range width {
				plane[y*down+x*across] = scaled(level(x, y, channel), channel, f.Scaling)
			}
		}
	}
	return t, nil
}

// isDeep reports a picture with 16 bits a channel, of which package imaging would keep only 8.
func isDeep(picture image.Image) bool {
	m := picture.ColorModel()
	return m == color.Gray16Model || m == color.RGBA64Model || m == color.NRGBA64Model
}

// stretchingBytes is what a pixel takes between the two passes of stretching.
func stretchingBytes(picture image.Image) int64 {
	if isDeep(picture) {
		return 32
	}
	return 4
}

// levels stretches picture, and returns a function for the level of a pixel's channel, from 0 to 255.
func levels(picture image.Image, width, height int, grey bool) func(x, y, channel int) float32 {
	if !isDeep(picture) {
		pixels := imaging.Resize(picture, width, height, imaging.Linear)
		if grey {
			pixels = imaging.Grayscale(pixels)
		}
		return func(x, y, channel int) float32 { return float32(pixels.Pix[pixels.PixOffset(x, y)+channel]) }
	}
	if bounds := image.Rect(0, 0, width, height); bounds != picture.Bounds() {
		stretched := image.NewRGBA64(bounds)
		draw.BiLinear.Scale(stretched, bounds, picture, picture.Bounds(), draw.Src, nil)
		picture = stretched
	}
	return func(x, y, channel int) float32 {
		c, _ := color.NRGBA64Model.Convert(picture.At(x, y)).(color.NRGBA64)
		level := float64([...]uint16{c.R, c.G, c.B, c.A}[channel])
		if grey {
			level = 0.299*float64(c.R) + 0.587*float64(c.G) + 0.114*float64(c.B)
		}
		return float32(level * math.MaxUint8 / math.MaxUint16)
	}
}

func verify(f model.ImageFeed, height, width int) error {
	switch {
	case !slices.Contains(Layouts, f.Layout):
		return fmt.Errorf("a picture's layout is one of %s, not %q", strings.Join(Layouts, ", "), f.Layout)
	case !slices.Contains(Scalings, f.Scaling):
		return fmt.Errorf("a picture's scaling is one of %s, not %q", strings.Join(Scalings, ", "), f.Scaling)
	case f.Channels != 1 && f.Channels != 3 && f.Channels != 4:
		return fmt.Errorf("a picture has 1, 3 or 4 channels, not %d", f.Channels)
	case f.Layout == "HW" && f.Channels != 1:
		return fmt.Errorf("the layout HW has 1 channel, not %d", f.Channels)
	case f.Scaling == "imagenet" && f.Channels != 3:
		return fmt.Errorf("the imagenet scaling is for 3 channels, not %d", f.Channels)
	case min(height, width) < 1 || max(height, width) > limits.PictureSide:
		return fmt.Errorf("a picture cannot be %d by %d: a side has from 1 to %d pixels", width, height, limits.PictureSide)
	}
	if err := memory.Check(int64(height) * int64(width) * 24); err != nil {
		return fmt.Errorf("a picture of %d by %d %w", width, height, err)
	}
	return nil
}

func scaled(level float32, channel int, scaling string) float32 {
	unit := level / 255
	switch scaling {
	case "0..255":
		return level
	case "-1..1":
		return 2*unit - 1
	case "imagenet":
		return (unit - imagenetMean[channel]) / imagenetDeviation[channel]
	}
	return unit
}

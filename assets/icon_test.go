package assets

import (
	"bytes"
	"image/png"
	"testing"
)

func TestIconIsA256PixelPNG(t *testing.T) {
	if config, err := png.DecodeConfig(bytes.NewReader(Icon())); err != nil || config.Width != 256 || config.Height != 256 {
		t.Errorf("got %d x %d, %v", config.Width, config.Height, err)
	}
}

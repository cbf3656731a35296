package xtest

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"time"
)

const (
	stillTime   = 200 * time.Millisecond
	longestWait = 3 * time.Second // for a screen that never keeps still
	// cursorPixels is how many pixels a blinking text cursor can change.
	cursorPixels = 60
)

// unpainted is the colour of the screen where no window has drawn.
var unpainted = color.RGBA{A: 0xff}

// Screen returns what is on the screen now.
func (p *Program) Screen() *image.RGBA {
	p.t.Helper()
	dump, err := os.ReadFile(p.framebuffer)
	if err != nil {
		p.t.Fatal(err)
	}
	screen, err := decodeXWD(dump)
	if err != nil {
		p.t.Fatal(err)
	}
	return screen
}

// Settle waits until the screen has kept still for a moment. Clicks, drags and
// keys end with it. It cannot know of slow work in progress: use WaitFor for that.
func (p *Program) Settle() {
	p.t.Helper()
	start := time.Now()
	last, changed := p.Screen(), start
	for time.Since(changed) < stillTime && time.Since(start) < longestWait {
		time.Sleep(stillTime / 2)
		if now := p.Screen(); differingPixels(last, now) > cursorPixels {
			last, changed = now, time.Now()
		}
	}
}

// Screenshot writes the screen to a PNG file, making its folder if need be.
func (p *Program) Screenshot(path string) {
	p.t.Helper()
	p.Settle()
	var file bytes.Buffer
	err := errors.Join(png.Encode(&file, p.Screen()), os.MkdirAll(filepath.Dir(path), 0o750))
	if err == nil {
		err = os.WriteFile(path, file.Bytes(), 0o600)
	}
	if err != nil {
		p.t.Fatal(err)
	}
}

func differingPixels(a, b *image.RGBA) (count int) {
	for i := 0; i < len(a.Pix); i += 4 {
		if [4]byte(a.Pix[i:]) != [4]byte(b.Pix[i:]) {
			count++
		}
	}
	return count
}

// xwdHeader starts an X window dump, the form in which Xvfb keeps its screen.
type xwdHeader struct {
	HeaderSize    uint32
	_             [3]uint32
	Width, Height uint32
	_             uint32
	BigEndian     uint32
	_             [3]uint32
	BitsPerPixel  uint32
	BytesPerLine  uint32
	_             [6]uint32
	Colors        uint32
}

func decodeXWD(dump []byte) (*image.RGBA, error) {
	const colorSize = 12
	var header xwdHeader
	_, err := binary.Decode(dump, binary.BigEndian, &header)
	width, height, stride := int(header.Width), int(header.Height), int(header.BytesPerLine)
	start := int(header.HeaderSize) + colorSize*int(header.Colors)
	if err != nil || header.BitsPerPixel != 32 || header.BigEndian != 0 || stride < 4*width || len(dump) < start+height*stride {
		return nil, errors.New("the framebuffer is not a window dump of little-endian 32-bit pixels")
	}
	screen := image.NewRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		from, to := dump[start+y*stride:], screen.Pix[y*screen.Stride:]
		for i := 0; i < 4*width; i += 4 {
			to[i], to[i+1], to[i+2], to[i+3] = from[i+2], from[i+1], from[i], 0xff
		}
	}
	return screen, nil
}

package board

import (
	"io"
	"log"
	"os"
	"sync"

	"github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/fontscan"
	"golang.org/x/image/font/sfnt"

	"github.com/gradwire/gradwire/internal/draw/render"
)

func init() { render.SpareFonts = new(systemFonts).holding }

// systemFonts reads the index of installed fonts that Fyne keeps, so the canvas can write whatever the panels can.
type systemFonts struct {
	mutex  sync.Mutex
	index  []fontscan.Footprint
	opened map[fontscan.Location]*sfnt.Font // nil for one that cannot be read
}

func (s *systemFonts) holding(r rune, yield func(*sfnt.Font) bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.opened == nil {
		s.opened = map[fontscan.Location]*sfnt.Font{}
		s.index, _ = fontscan.SystemFonts(log.New(io.Discard, "", 0), "") // there are then no spare fonts
	}
	for _, plain := range []bool{true, false} {
		for i := range s.index {
			entry := &s.index[i]
			if isPlain := entry.Aspect.Weight == font.WeightNormal && entry.Aspect.Style == font.StyleNormal; isPlain != plain ||
				!entry.Runes.Contains(r) {
				continue
			}
			spare, tried := s.opened[entry.Location]
			if !tried {
				spare = openFont(entry.Location)
				s.opened[entry.Location] = spare
			}
			if spare != nil && !yield(spare) {
				return
			}
		}
	}
}

// openFont returns nil for a file that it cannot read. The font keeps its file open, and reads glyphs as they are needed.
func openFont(at fontscan.Location) *sfnt.Font {
	file, err := os.Open(at.File)
	if err != nil {
		return nil
	}
	if fonts, err := sfnt.ParseCollectionReaderAt(file); err == nil {
		if parsed, err := fonts.Font(int(at.Index)); err == nil {
			return parsed
		}
	}
	_ = file.Close() // it was only read
	return nil
}

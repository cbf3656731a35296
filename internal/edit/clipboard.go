package edit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gradwire/gradwire/internal/files/userfile"
	"github.com/gradwire/gradwire/internal/format/notation"
	"github.com/gradwire/gradwire/model"
)

// mostCopiedInline is about how many bytes of values the clipboard's text holds.
const mostCopiedInline = 4 << 20

// Copy returns the selection as the text of a graph file. Weights that are too large
// for a clipboard go into the user's cache folder, where they stay until the next such copy.
func Copy(doc *model.Document, place model.Place, chosen Selection) (string, error) {
	fragment := fragmentOf(doc, place, chosen)
	if len(fragment.Nodes)+len(fragment.Notes) == 0 {
		return "", errors.New("select what to copy")
	}
	room := mostCopiedInline
	fragment.Walk(func(n *model.Node) {
		if n.Value == nil || room < 0 {
			return
		}
		if text := n.Value.JSON(room); text != nil {
			room -= len(text)
		} else {
			room = -1
		}
	})
	if room >= 0 {
		return string(fragment.Encode()), nil
	}
	text, err := copyThroughFolder(fragment)
	if err != nil {
		return "", fmt.Errorf("the weights could not be copied: %w", err)
	}
	return string(text), nil
}

// copiedWeights returns the folder for weights on the clipboard, and the files in it.
func copiedWeights() (folder string, files []os.DirEntry, err error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", nil, err
	}
	folder = filepath.Join(cache, "gradwire", "clipboard")
	files, _ = os.ReadDir(folder) // it may not be there yet
	return folder, files, nil
}

func copyThroughFolder(fragment *model.Document) ([]byte, error) {
	folder, older, err := copiedWeights()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	for _, file := range older {
		_ = os.Remove(filepath.Join(folder, file.Name())) // one that stays only takes room
	}
	path := filepath.Join(folder, "copied.json")
	if err := fragment.Save(path); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// Paste adds what text describes with its top left corner at a position, and returns it. The text
// is a graph file, an object with "nodes", a list of nodes, or nodes as lines cut from such a list.
// An id that is taken gets a number. An input from outside stays wired if its id is in sight.
func Paste(doc *model.Document, place model.Place, text string, at model.Position) (*model.Document, Selection, error) {
	return paste(doc, place, text, at, false)
}

// PasteBack is Paste for what was cut from doc. Unless their ids have been taken since, the nodes join the groups that they left.
func PasteBack(doc *model.Document, place model.Place, text string, at model.Position) (*model.Document, Selection, error) {
	return paste(doc, place, text, at, true)
}

func paste(doc *model.Document, place model.Place, text string, at model.Position, cut bool) (*model.Document, Selection, error) {
	dir := doc.Dir
	folder, files, _ := copiedWeights() // with no cache, nothing was copied there
	for _, file := range files {
		if strings.Contains(text, `"`+file.Name()+`"`) {
			dir = folder
		}
	}
	file, err := asGraphFile(text)
	if err != nil {
		return nil, Selection{}, err
	}
	fragment, err := model.Decode(file, dir)
	switch {
	case err != nil:
		return nil, Selection{}, fmt.Errorf("the clipboard's text cannot be pasted: %w", err)
	case len(fragment.Nodes)+len(fragment.Notes) == 0:
		return nil, Selection{}, errors.New("the graph on the clipboard has no nodes")
	}
	fragment, _ = Distinguish(fragment)
	from := corner(&fragment.Body)
	pasted, added := merge(doc, place, fragment, model.Position{X: at.X - from.X, Y: at.Y - from.Y}, cut)
	return pasted, added, nil
}

// asGraphFile completes a part of a graph file, on the same lines, so that errors name the right one.
func asGraphFile(text string) ([]byte, error) {
	const header = `{"format": "gradwire", "version": 1, `
	data := bytes.TrimRight(notation.QuoteNonFinite(userfile.Text([]byte(text))), ", \t\r\n")
	start := bytes.TrimSpace(data)
	var members map[string]json.RawMessage
	if json.Valid(start) {
		members = notation.Members(start)
	}
	switch {
	case len(start) == 0:
		return nil, errors.New("the clipboard holds no text")
	case start[0] == '[':
		return fmt.Appendf(nil, `%s"nodes": %s}`, header, data), nil
	case members["format"] != nil || members == nil && start[0] == '{' && bytes.Contains(data, []byte(`"nodes"`)) &&
		!json.Valid(fmt.Appendf(nil, "[%s]", data)):
		return data, nil
	case members["nodes"] != nil:
		return bytes.Replace(data, []byte("{"), []byte(header), 1), nil
	case start[0] == '{' && (members == nil || members["id"] != nil):
		return fmt.Appendf(nil, `%s"nodes": [%s]}`, header, data), nil
	}
	return nil, fmt.Errorf("the clipboard holds no graph or nodes in JSON, but %.40q", start)
}

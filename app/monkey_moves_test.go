package app

import (
	"path/filepath"
	"slices"
	"strings"

	"fyne.io/fyne/v2"
	"fyne.io/fyne/v2/driver/desktop"

	"github.com/gradwire/gradwire/app/internal/host"
)

// The monkey types no dot, tilde or path separator, so that nothing it types leads out of its folder.
var (
	monkeyValues = []string{
		"", "0", "1", "2", "3", "7", "-1", "1e-3", "1e30", "99999999999", "nan", "inf", "true", "2 3", "[2, 3]",
		"[1, 2", "[]", "[0]", "batch 3",
		"loss", "x", "é\"<", "max > 1", "pass == 2", "sum(x * x)", "float64", "int32",
	}
	monkeySearches = []string{
		"add", "mul", "div", "sum", "matmul", "log", "relu", "softmax", "concat", "reshape", "split", "where",
		"case", "while", "carry", "pop",
		"constant", "variable", "parameter", "dropout", "linear", "conv", "lstm", "norm", "a", "e", "s",
	}
	monkeyKeys = []fyne.KeyName{
		fyne.KeyReturn, fyne.KeyEscape, fyne.KeyTab, fyne.KeySpace, fyne.KeyBackspace, fyne.KeyDelete, fyne.KeyUp,
		fyne.KeyDown, fyne.KeyDown,
		fyne.KeyLeft, fyne.KeyRight, fyne.KeyHome, fyne.KeyEnd, fyne.KeyPageUp, fyne.KeyPageDown, fyne.KeyA, fyne.KeyF, fyne.KeyY,
	}
	modifierKeys = []host.Key{
		{Held: ctrl, Name: desktop.KeyControlLeft}, {Held: alt, Name: desktop.KeyAltLeft}, {Held: shift, Name: desktop.KeyShiftLeft},
	}
)

const (
	leftButton = desktop.MouseButtonPrimary
	mostTabs   = 4
)

// habit is a kind of step, and how often it is made beside the others.
type habit struct {
	weight int
	do     func()
}

func (m *monkey) step() {
	switch seen := &m.seen; {
	case seen.inChooser():
		m.chooseFile()
	case seen.Covered:
		m.follow(habit{4, m.clickText}, habit{2, m.useControl}, habit{3, m.fillField}, habit{2, m.search}, habit{1, m.anyKey},
			habit{3, m.pressing(0, fyne.KeyReturn)}, habit{3, m.pressing(0, fyne.KeyEscape)}, habit{1, m.runOrStep})
	case seen.Tabs > mostTabs:
		m.closeTab()
	case len(seen.Nodes) == 0:
		m.follow(habit{4, m.openExample}, habit{2, m.anyCommand}, habit{2, m.clickText}, habit{1, m.addNode},
			habit{2, m.pressing(0, fyne.KeyHome)})
	default:
		m.follow(habit{20, m.anyCommand}, habit{14, m.runOrStep}, habit{2, m.openExample},
			habit{16, m.clickText}, habit{12, m.useControl}, habit{6, m.fillField}, habit{4, m.anyKey},
			habit{14, m.useNode}, habit{4, m.useWire}, habit{2, m.addNode}, habit{3, func() { m.usePointer(m.seen.Canvas) }},
			habit{1, func() { m.usePointer(m.seen.Window) }},
			habit{1, func() { m.drag(m.anyText().Centre, m.spot(m.seen.Canvas), leftButton) }})
	}
}

func (m *monkey) follow(habits ...habit) {
	var hat []func()
	for _, h := range habits {
		hat = append(hat, slices.Repeat([]func(){h.do}, h.weight)...)
	}
	oneOf(m, hat...)()
}

func (s *sight) inChooser() bool {
	_, found := screen{Texts: s.Texts}.find("↑ Up")
	return found
}

// chooseFile is all that the monkey does in a file chooser: it never goes up, or edits a path.
func (m *monkey) chooseFile() {
	atHome := slices.ContainsFunc(m.seen.Texts, func(t shownText) bool {
		return strings.HasSuffix(t.Text, string(filepath.Separator)+playground)
	})
	files := slices.DeleteFunc(slices.Clone(m.seen.Texts), func(t shownText) bool {
		return !slices.ContainsFunc([]string{".json", ".onnx", ".csv", ".npy", ".safetensors"},
			func(end string) bool { return strings.HasSuffix(t.Text, end) })
	})
	switch {
	case !atHome || len(m.seen.Fields) == 0 || m.chance(25):
		m.press(0, fyne.KeyEscape)
	case len(files) > 0 && m.chance(60):
		file := oneOf(m, files...)
		m.note("choose %s", file.Text)
		m.click(file.Centre, leftButton, 1)
		m.press(0, fyne.KeyReturn)
	default:
		m.click(m.spot(m.seen.Fields[0]), leftButton, 1)
		m.press(ctrl, fyne.KeyA)
		m.submit(oneOf(m, "one", "two", "newton"))
	}
}

// anyCommand prefers those that have not been reached.
func (m *monkey) anyCommand() {
	commands := m.seen.Commands
	fresh := slices.DeleteFunc(slices.Clone(commands), func(c command) bool { return slices.Contains(m.seen.Reached, c.Name) })
	if len(fresh) > 0 && m.chance(70) {
		commands = fresh
	}
	m.give(oneOf(m, commands...))
}

func (m *monkey) commandLike(starts ...string) {
	start := oneOf(m, starts...)
	if like := slices.DeleteFunc(slices.Clone(m.seen.Commands), func(c command) bool {
		return !strings.HasPrefix(c.Name, start)
	}); len(like) > 0 {
		m.give(oneOf(m, like...))
	}
}

func (m *monkey) openExample() { m.commandLike("Examples: ") }

func (m *monkey) runOrStep() {
	m.commandLike("Run", "Run or", "Step", "Step", "Step", "Train or", "Train", "Profile", "Compare", "Undo", "Undo")
}

// give gives a command by its key, the palette or the menu bar.
func (m *monkey) give(c command) {
	m.note("command %q", c.Name)
	switch {
	case c.Key != "" && (m.seen.Covered || m.chance(60)) && (c.Held&ctrl != 0 || !strings.ContainsAny(string(c.Key), `./\`)):
		m.press(c.Held, c.Key)
	case m.seen.Covered:
	case m.chance(25):
		m.press(ctrl|shift, fyne.KeyP)
		// The longest part that may be typed.
		m.submit(slices.MaxFunc(strings.FieldsFunc(c.Name, func(r rune) bool { return r > '}' || strings.ContainsRune(`./\`, r) }),
			func(a, b string) int { return len(a) - len(b) }))
	default:
		m.fromMenuBar(c)
	}
}

func (m *monkey) closeTab() {
	m.commandLike("Close tab")
	m.see()
	if at, asked := (screen{Texts: m.seen.Texts}).find("Discard"); asked && m.chance(80) {
		m.click(at, leftButton, 1)
	}
}

func (m *monkey) anyText() shownText { return oneOf(m, m.seen.Texts...) }

// clickText favours the panels over the palette, which has most of the texts.
func (m *monkey) clickText() {
	text := m.anyText()
	for try := 0; try < 3 && !m.seen.Covered && text.Centre.X < m.seen.Canvas.Min.X && text.Centre.Y > m.seen.Canvas.Min.Y; try++ {
		text = m.anyText()
	}
	m.note("aim at %q", text.Text)
	m.click(text.Centre, leftButton, oneOf(m, 1, 1, 1, 1, 2))
}

func (m *monkey) useControl() { m.usePointer(oneOf(m, m.seen.Controls...)) }

func (m *monkey) useNode() {
	node := oneOf(m, m.seen.Nodes...)
	m.follow(habit{3, func() { m.click(m.spot(node), leftButton, 1) }}, habit{5, func() { m.usePointer(node) }},
		habit{1, func() { m.click(node.Min.AddXY(4, 4), leftButton, 1) }},
		habit{1, func() { m.click(m.spot(node), desktop.MouseButtonSecondary, 1) }})
}

func (m *monkey) useWire() {
	from, to := oneOf(m, m.seen.Outputs...), oneOf(m, m.seen.Inputs...)
	m.follow(habit{5, func() { m.drag(from, to, leftButton) }}, habit{1, func() { m.drag(to, from, leftButton) }},
		habit{2, func() { m.drag(oneOf(m, from, to), m.spot(m.seen.Canvas), leftButton) }},
		habit{2, func() { m.usePointer(area{to.AddXY(-16, -2), to.AddXY(2, 2)}) }})
}

func (m *monkey) addNode() {
	m.click(m.spot(m.seen.Canvas), leftButton, 2)
	if m.see(); m.seen.Covered && !m.seen.inChooser() {
		m.search()
	}
}

func (m *monkey) search() { m.submit(oneOf(m, monkeySearches...)) }

func (m *monkey) fillField() {
	if len(m.seen.Fields) == 0 {
		m.clickText()
		return
	}
	m.click(m.spot(oneOf(m, m.seen.Fields...)), leftButton, 1)
	m.press(ctrl, fyne.KeyA)
	m.press(0, fyne.KeyBackspace)
	// An edit that is left open meets whatever comes next.
	if text := oneOf(m, monkeyValues...); m.chance(70) {
		m.submit(text)
	} else {
		m.note("type %q", text)
		m.write(text)
	}
}

func (m *monkey) anyKey() { m.press(oneOf(m, 0, 0, 0, 0, shift, ctrl), oneOf(m, monkeyKeys...)) }

// usePointer clicks, drags, scrolls or hovers somewhere in an area.
func (m *monkey) usePointer(in area) {
	at, far := m.spot(in), m.spot(oneOf(m, in, in, m.seen.Canvas, m.seen.Window))
	which := oneOf(m, leftButton, leftButton, leftButton, leftButton, leftButton, desktop.MouseButtonSecondary, desktop.MouseButtonTertiary)
	m.holding(oneOf(m, 0, 0, 0, 0, 0, 0, shift, ctrl, alt), func() {
		m.follow(habit{5, func() { m.click(at, which, 1) }}, habit{2, func() { m.click(at, leftButton, 2) }},
			habit{3, func() { m.drag(at, far, which) }},
			habit{2, func() {
				notches := m.random.IntN(9) - 4
				m.note("scroll %d at %v", notches, at)
				m.move(at)
				m.scroll(notches)
			}})
	})
}

func (m *monkey) spot(in area) fyne.Position {
	between := func(a, b float32) float32 { return float32(int(a + (b-a)*m.random.Float32())) }
	return fyne.NewPos(between(in.Min.X, in.Max.X), between(in.Min.Y, in.Max.Y))
}

func (m *monkey) click(at fyne.Position, which desktop.MouseButton, times int) {
	m.note("click button %d ×%d at %v", which, times, at)
	m.move(at)
	for range times {
		m.button(which, true)
		m.button(which, false)
	}
}

// drag sometimes runs, steps, undoes or deletes half way, with the button still down.
func (m *monkey) drag(from, to fyne.Position, which desktop.MouseButton) {
	m.note("drag button %d from %v to %v", which, from, to)
	m.move(from)
	m.button(which, true)
	for step := float32(1); step <= 3; step++ {
		m.move(from.AddXY((to.X-from.X)*step/3, (to.Y-from.Y)*step/3))
		if step == 2 && m.chance(30) {
			m.see()
			k := oneOf(m, host.Plain(fyne.KeyF5), host.Plain(fyne.KeyF11), host.Ctrl(fyne.KeyZ), host.Plain(fyne.KeyDelete),
				host.Plain(fyne.KeyEscape),
				host.Plain(fyne.KeyPageUp), host.Plain(fyne.KeyF4), host.Ctrl(fyne.KeyW), host.Ctrl(fyne.KeyN))
			m.press(k.Held, k.Name)
			m.see()
		}
	}
	m.button(which, false)
}

func (m *monkey) holding(held fyne.KeyModifier, do func()) {
	if held != 0 {
		m.note("hold %v", host.Key{Held: held})
	}
	m.modifiers(held, true)
	do()
	m.modifiers(held, false)
}

func (m *monkey) modifiers(held fyne.KeyModifier, down bool) {
	for _, modifier := range modifierKeys {
		if held&modifier.Held != 0 {
			m.key(modifier.Name, down)
		}
	}
}

func (m *monkey) press(held fyne.KeyModifier, name fyne.KeyName) {
	m.note("press %v", host.Key{Held: held, Name: name})
	m.modifiers(held, true)
	m.key(name, true)
	m.key(name, false)
	m.modifiers(held, false)
}

func (m *monkey) pressing(held fyne.KeyModifier, name fyne.KeyName) func() {
	return func() { m.press(held, name) }
}

func (m *monkey) submit(text string) {
	m.note("type %q", text)
	m.write(text)
	m.press(0, fyne.KeyReturn)
}

const (
	ctrl  = fyne.KeyModifierShortcutDefault
	shift = fyne.KeyModifierShift
	alt   = fyne.KeyModifierAlt
)

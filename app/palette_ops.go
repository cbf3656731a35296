package app

import (
	"github.com/gradwire/gradwire/app/internal/ui"
	"github.com/gradwire/gradwire/ops"
)

func opsFeature(*editor) feature {
	return feature{palette: []paletteSource{{items: paletteItems(), collapsed: []string{"Compare", "Trigonometry", "Gradient parts"}}}}
}

func paletteItems() (items []ui.Item) {
	for _, def := range ops.Defs() {
		items = append(items, ui.Item{Name: def.Name, Family: def.Family, Help: def.Help, Aliases: def.Aliases})
	}
	return items
}

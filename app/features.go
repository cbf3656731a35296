package app

import (
	"github.com/gradwire/gradwire/app/internal/feature/compare"
	"github.com/gradwire/gradwire/app/internal/feature/devices"
	"github.com/gradwire/gradwire/app/internal/feature/editing"
	"github.com/gradwire/gradwire/app/internal/feature/feeds"
	"github.com/gradwire/gradwire/app/internal/feature/files"
	"github.com/gradwire/gradwire/app/internal/feature/find"
	"github.com/gradwire/gradwire/app/internal/feature/gradient"
	"github.com/gradwire/gradwire/app/internal/feature/layers"
	"github.com/gradwire/gradwire/app/internal/feature/live"
	"github.com/gradwire/gradwire/app/internal/feature/problems"
	"github.com/gradwire/gradwire/app/internal/feature/profile"
	"github.com/gradwire/gradwire/app/internal/feature/stepping"
	"github.com/gradwire/gradwire/app/internal/feature/surgery"
	"github.com/gradwire/gradwire/app/internal/feature/training"
	"github.com/gradwire/gradwire/app/internal/feature/values"
	"github.com/gradwire/gradwire/app/internal/host"
)

// features lists all that a tab offers. The order is that of the toolbar's buttons, the
// pages, the palette's families, the parts of a menu and the marks on the canvas.
var features = []host.NewFeature{
	files.New,
	editing.New,
	problems.New,
	stepping.New,
	devices.New,
	live.New,
	gradient.New,
	editing.NewLoops,
	surgery.New,
	feeds.New,
	feeds.NewTables,
	problems.NewFixes,
	profile.New,
	stepping.NewBreakpoints,
	stepping.NewWatches,
	values.New,
	compare.New,
	training.New,
	layers.New,
	editing.NewOps,
	editing.NewNavigation,
	find.New,
}

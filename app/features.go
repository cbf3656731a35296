package app

import (
	"github.com/gradwire/gradwire/app/internal/feature/editing"
	"github.com/gradwire/gradwire/app/internal/feature/feeds"
	"github.com/gradwire/gradwire/app/internal/feature/files"
	"github.com/gradwire/gradwire/app/internal/feature/find"
	"github.com/gradwire/gradwire/app/internal/feature/gradient"
	"github.com/gradwire/gradwire/app/internal/feature/layers"
	"github.com/gradwire/gradwire/app/internal/feature/live"
	"github.com/gradwire/gradwire/app/internal/feature/problems"
	"github.com/gradwire/gradwire/app/internal/feature/training"
	"github.com/gradwire/gradwire/app/internal/host"
	"github.com/gradwire/gradwire/app/internal/workspace"
)

// features lists all that a tab offers. The order is that of the toolbar's buttons, the
// pages, the palette's families, the parts of a menu and the marks on the canvas.
var features = workspace.Features{NewRun: newEditor, List: []host.NewFeature{
	files.New,
	editing.New,
	problems.New,
	ofRun(runFeature),
	live.New,
	gradient.New,
	editing.NewLoops,
	feeds.New,
	feeds.NewTables,
	problems.NewFixes,
	ofRun(profileFeature),
	ofRun(breakpointsFeature),
	ofRun(watchesFeature),
	ofRun(causeFeature),
	ofRun(compareFeature),
	training.New,
	layers.New,
	editing.NewOps,
	editing.NewNavigation,
	find.New,
	ofRun(sideFeature),
}}

package app

// What the window shows, by which the tests drive it.
const (
	addLayerText      = "Add a layer…"
	chooseTrainedText = "Choose what is trained…"
	cleanText         = "Remove unused weights…"
	commandsText      = "Search every action…"
	extractText       = "Extract the selection as a graph"
	feedText          = "Feed from a file…"
	fillText          = "Fill inputs at random"
	inferenceText     = "◐ Inference"
	layersFamily      = "Layers"
	openUpdateText    = "Open the update as a graph"
	parametersView    = "Parameters"
	pauseTrainText    = "❙❙ Pause"
	rebuildText       = "Rebuild anyway"
	reinitializeText  = "Re-initialise"
	reopenedAfter     = "GRADWIRE_REOPENED_AFTER"
	settleText        = "Say how to read a table…"
	trainText         = "↘ Train"
	trainingHeight    = 270
	trainingModeText  = "◑ Training"
	trainingTab       = "Training"
)

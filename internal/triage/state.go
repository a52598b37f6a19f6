package triage

import "github.com/dejabug/dejabug/internal/bugstate"

type State = bugstate.State

const (
	Filed   = bugstate.Filed
	Due     = bugstate.Due
	Waiting = bugstate.Waiting
	Held    = bugstate.Held
	Below   = bugstate.Below
	Folded  = bugstate.Folded
	Noise   = bugstate.Noise
	Quiet   = bugstate.Quiet
	Muted   = bugstate.Muted
	Closed  = bugstate.Closed
	Gone    = bugstate.Gone
)

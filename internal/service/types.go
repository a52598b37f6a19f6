package service

import "github.com/dejabug/dejabug/internal/triage"

// The results of queries.
type (
	Verdict     = triage.Verdict
	Coverage    = triage.Coverage
	Heat        = triage.Heat
	HeatCell    = triage.HeatCell
	Place       = triage.Place
	Pull        = triage.Pull
	PullFailure = triage.PullFailure
	Scanned     = triage.Scanned
	ScannedBug  = triage.ScannedBug
	Summary     = triage.Summary
	WeekBug     = triage.WeekBug
)

// Scan groups the failures of some runs.
var Scan = triage.Scan

package config

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/model"
)

type decision struct {
	// Type is mute, merge, split, link or file.
	Type model.DecisionType `yaml:"type"`

	member `yaml:",inline"`

	// Other is the bug merged into, or split off.
	Other member `yaml:"other"`
	// Until ends a mute.
	Until time.Time `yaml:"until"`
	// Tracker names the tracker of a linked issue.
	Tracker string `yaml:"tracker"`
	// Issue is the linked issue's ID.
	Issue string `yaml:"issue"`
}

type member struct {
	// Bug is the bug's id.
	Bug string `yaml:"bug"`
	// Signatures are the bug's signatures, its anchor first.
	Signatures []string `yaml:"signatures"`
}

func (m member) check(section string) []problem {
	const fix = `is missing; "dejabug bugs export" writes decisions in full`
	switch {
	case m.Bug == "":
		return []problem{{join(section, "bug"), fix}}
	case len(m.Signatures) == 0:
		return []problem{{join(section, "signatures"), fix}}
	}
	return nil
}

func (d *decision) check(trackers []string) []problem {
	problems := d.member.check("")
	paired := d.Type == model.Merge || d.Type == model.Split
	switch {
	case paired:
		problems = append(problems, d.Other.check("other")...)
	case d.Type == model.Link:
		if d.Issue == "" {
			problems = append(problems, problem{"issue", "is missing; a link needs the issue's ID"})
		}
		if d.Tracker == "" && len(trackers) > 0 {
			d.Tracker = trackers[0]
		}
		problems = append(problems, checkTrackerName(d.Tracker, trackers)...)
	case d.Type != model.Mute && d.Type != model.File:
		return append(problems, problem{"type", "must be mute, merge, split, link or file"})
	}
	stray := func(given bool, key, types string) {
		if given {
			problems = append(problems, problem{key, "is only for " + types + "; remove it"})
		}
	}
	stray(!paired && (d.Other.Bug != "" || d.Other.Signatures != nil), "other", "a merge or a split")
	stray(d.Type != model.Mute && !d.Until.IsZero(), "until", "a mute")
	stray(d.Type != model.Link && d.Issue != "", "issue", "a link")
	stray(d.Type != model.Link && d.Tracker != "", "tracker", "a link")
	return problems
}

func (d *decision) stated() model.StatedDecision {
	return model.StatedDecision{
		Type: d.Type, Member: model.Member(d.member), Other: model.Member(d.Other),
		Until: d.Until, Tracker: d.Tracker, Issue: d.Issue,
	}
}

// MarshalDecisions returns a "decisions:" block that [Load] reads back.
func MarshalDecisions(decisions []model.StatedDecision) []byte {
	if len(decisions) == 0 {
		return []byte("decisions: []\n")
	}
	// Go's quoting is YAML's too, and keeps an id of digits a string for every reader.
	quoteAll := func(items []string) string {
		quoted := make([]string, len(items))
		for i, item := range items {
			quoted[i] = strconv.Quote(item)
		}
		return "[" + strings.Join(quoted, ", ") + "]"
	}
	b := bytes.NewBufferString("decisions:\n")
	for _, d := range decisions {
		fmt.Fprintf(b, "  - type: %s\n    bug: %q\n    signatures: %s\n", d.Type, d.Bug, quoteAll(d.Signatures))
		if d.Other.Bug != "" {
			fmt.Fprintf(b, "    other: {bug: %q, signatures: %s}\n", d.Other.Bug, quoteAll(d.Other.Signatures))
		}
		if !d.Until.IsZero() {
			fmt.Fprintf(b, "    until: %q\n", d.Until.UTC().Format(time.RFC3339Nano))
		}
		if d.Type == model.Link {
			fmt.Fprintf(b, "    tracker: %q\n    issue: %q\n", d.Tracker, d.Issue)
		}
	}
	return b.Bytes()
}

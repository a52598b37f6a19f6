package monitor

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/mask"
	"github.com/dejabug/dejabug/internal/dfa"
	"github.com/dejabug/dejabug/internal/memo"
)

// A pair is a key/value word. A locator of the oldest kind is a bare value.
type pair struct{ key, value string }

type pairs []pair

func (ps pairs) get(key string) string {
	for _, p := range ps {
		if p.key == key {
			return p.value
		}
	}
	return ""
}

// annotationKeys start a message. Nothing else marks where the locator ends.
var annotationKeys = []string{
	"reason", "cause", "code", "condition", "status", "constructed", "count", "duration", "phase",
	"firstTimestamp", "lastTimestamp", "interesting", "pathological", "request-audit-id", "alertstate", "config", "image", "roles",
}

// instanceKeys tell one occurrence from the next, and not one component from another.
var instanceKeys = []string{"uid", "mirror-uid", "hmsg", "row", "node", "machine", "instance", "host", "ip"}

// maxPairs is far more key/value words than any event has.
const maxPairs = 50

var (
	pairWord = dfa.MustCompile(`^[a-z][A-Za-z0-9_-]*/(?:"(?:[^"\\]|\\.)*"|\S*)(?:[ \t]|\n|$)`)
	quoted   = dfa.MustCompile(`^("(?:[^"\\]|\\.)*")(?:[ \t]|\n|$)`)
)

// cutPair returns the key/value word that s starts with, and what follows the blanks after it.
func cutPair(s string) (p pair, rest string, ok bool) {
	if !pairWord.MatchString(s) {
		return pair{}, s, false
	}
	p.key, s, _ = strings.Cut(s, "/")
	if m := quoted.FindStringSubmatch(s); m != nil {
		p.value = m[1]
	} else if end := strings.IndexAny(s, " \t\n"); end >= 0 {
		p.value = s[:end]
	} else {
		p.value = s
	}
	if rest, ok = strings.CutPrefix(s[len(p.value):], "\n"); !ok {
		rest = form.Trim(rest)
	}
	return p, rest, true
}

// split takes the locator and the annotations off the front of an event.
func split(s string) (locator, notes pairs, text string) {
	s = strings.TrimLeft(s, " ")
	if !pairWord.MatchString(s) {
		var name string
		name, s, _ = strings.Cut(s, " ")
		locator, s = pairs{{value: name}}, strings.TrimPrefix(s, name+" ")
	}
	for {
		p, rest, ok := cutPair(s)
		if !ok || len(locator)+len(notes) == maxPairs {
			return locator, notes, s
		}
		if p.key == "namespace" {
			p.key = "ns"
		}
		switch {
		case slices.Contains(locator, p): // some messages repeat the locator
		case len(notes) > 0 && !slices.Contains(annotationKeys, p.key) && strings.Contains(p.value, "/"):
			return locator, notes, s // the text starts with a path
		case len(notes) > 0 || len(locator) > 0 && slices.Contains(annotationKeys, p.key):
			notes = append(notes, p)
		default:
			locator = append(locator, p)
		}
		// An operator's interval once had its whole message in the reason's place.
		if p.key == "reason" && notes.get("condition") != "" && notes.get("status") != "" && !strings.HasPrefix(rest, "changed") {
			return locator, notes[:len(notes)-1], s[len("reason/"):]
		}
		s = rest
	}
}

// stem is cached, since a log's events name the same few namespaces and containers.
var stem = memo.Recent(mask.Stem)

// component names what the locator points at, the same in every run.
func component(locator pairs) string {
	var words []string
	for _, p := range locator {
		switch {
		case p.value == "" || slices.Contains(instanceKeys, p.key):
		case p.key == "":
			words = append(words, stem(p.value))
		case p.key == "pod":
			words = append(words, "pod/"+workload(p.value, locator.get("node")))
		case strings.HasPrefix(p.value, `"`):
			words = append(words, p.key+"/"+p.value)
		default:
			words = append(words, p.key+"/"+stem(p.value))
		}
	}
	if len(words) == 0 && len(locator) > 0 {
		return locator[0].key
	}
	// The monitor's own order has changed between releases.
	rank := func(word string) int {
		key, _, _ := strings.Cut(word, "/")
		order := []string{"ns", "pod", "container", key}
		if key == "connection" {
			return len(order)
		}
		return slices.Index(order, key)
	}
	slices.SortFunc(words, func(a, b string) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a, b)) })
	return strings.Join(words, " ")
}

// workload returns the part of a pod's name that its replicas share.
func workload(pod, node string) string {
	const maxNameLen, suffix = 63, 5
	host, _, _ := strings.Cut(node, ".")
	if i := strings.LastIndex(pod, "-"+host); host != "" && i > 0 && strings.HasPrefix(node, pod[i+1:]) {
		pod = pod[:i] // a static pod ends with its node's name
	} else if len(pod) == maxNameLen {
		pod = pod[:maxNameLen-suffix] // the name was cut to make room for the suffix
	}
	return mask.Stem(pod)
}

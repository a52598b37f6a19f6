package server

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/bugstate"
)

var stateNames = map[bugstate.State]string{
	bugstate.Due: "Filing next", bugstate.Waiting: "Needs approval", bugstate.Held: "Held back", bugstate.Below: "Below threshold", bugstate.Gone: "Issue deleted",
}

func stateName(s bugstate.State) string { return cmp.Or(stateNames[s], sentenceCase(string(s))) }

var kindNames = map[fingerprint.Kind]string{
	fingerprint.KindTest: "Test failure", fingerprint.KindBuild: "Build failure", fingerprint.KindEvent: "Cluster event",
}

func kindName(k fingerprint.Kind) string { return cmp.Or(kindNames[k], sentenceCase(string(k))) }

func thousands(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", thousands(n/1000), n%1000)
}

// count writes "1 run" or "1,200 runs".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return thousands(n) + " " + noun
}

// percent never rounds to none or all what is not.
func percent(part, whole int) string {
	switch share := 100 * float64(part) / float64(max(whole, 1)); {
	case share > 0 && share < 1:
		return "<1%"
	case share > 99 && share < 100:
		return ">99%"
	default:
		return fmt.Sprintf("%.0f%%", share)
	}
}

func size(bytes int64) string {
	if bytes >= 1<<20 {
		return fmt.Sprintf("%d MiB", bytes>>20)
	}
	return fmt.Sprintf("%d KiB", bytes>>10)
}

func date(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

func day(t time.Time) string { return t.UTC().Format("2 Jan") }

func ago(now, t time.Time) string {
	switch d := now.Sub(t); {
	case t.IsZero():
		return "never"
	case d < -time.Minute, d >= 60*24*time.Hour:
		return t.UTC().Format(time.DateOnly)
	case d < time.Minute:
		return "just now"
	case d < time.Hour:
		return fmt.Sprintf("%d min ago", d/time.Minute)
	case d < 48*time.Hour:
		return count(int(d/time.Hour), "hour") + " ago"
	default:
		return count(int(d/(24*time.Hour)), "day") + " ago"
	}
}

func sentenceCase(s string) string {
	first, width := utf8.DecodeRuneInString(s)
	// An address or an id at the start must stay as it is.
	if word, _, _ := strings.Cut(s, " "); s == "" || strings.ContainsAny(word, "@._0123456789") {
		return s
	}
	return string(unicode.ToUpper(first)) + s[width:]
}

func sentence(clause string) string { return strings.TrimSuffix(sentenceCase(clause), ".") + "." }

// clip cuts text to at most this many bytes, and marks the cut.
func clip(s string, most int) string {
	if len(s) <= most {
		return s
	}
	return strings.ToValidUTF8(s[:most], "") + "…"
}

func shortCommit(commit string) string { return strings.TrimSuffix(clip(commit, 8), "…") }

// isWeb reports whether an address may be made a link. A local issue's is a path, and a run's is whatever its metadata says.
func isWeb(address string) bool {
	return strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://")
}

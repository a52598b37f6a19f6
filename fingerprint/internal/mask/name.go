package mask

import (
	"regexp"
	"strings"
)

var afterFile = regexp.MustCompile(`\.[a-z]{1,4}(?::\d+)?:$`)

// VariesInName reports whether a volatile part of a test's name really differs from run to run.
// Most do not: digits, versions and words that only look generated tell one test from the next.
func VariesInName(name string, s Span) bool {
	const stampLen = 13 // more than a date, a time of day or a release's version has
	part := name[s.Start:s.End]
	switch s.As {
	case ID:
		if span(part, 0, isDigit) == len(part) {
			return len(part) >= 10 // a time in seconds, or the number of a run
		}
		isSuffix := byteAt(name, s.Start-1) == '-' && len(part) >= 5 && !strings.ContainsAny(part, "aeiouy") &&
			hasDigit(strings.TrimRight(part, "0123456789"))
		return isSuffix || uuidLen(part, 0) > 0 || len(part) >= 7 && isHash(part, 0) || len(part) >= 11 && strings.HasPrefix(part, "0x") ||
			byteAt(name, s.Start-1) == '@' || byteAt(name, s.Start-1) == '$'
	case Duration: // how long the test took
		return strings.Contains(part, ".") || strings.HasSuffix(name[:s.Start], " (") || strings.HasSuffix(name[:s.Start], " [")
	case Number: // its number in the run, or its line
		return s.Start == 0 && byteAt(name, s.End) == ' ' || afterFile.MatchString(name[max(0, s.Start-20):s.Start])
	case Time, Version:
		return len(part) >= stampLen
	case Host:
		return len(part)-strings.LastIndexByte(part, ':') == len(":32768") // a port that the system chose
	case Dir:
		return isTemporary(part+"/") || strings.Count(part, "/")+strings.Count(part, `\`) > 2
	}
	return s.As == Custom
}

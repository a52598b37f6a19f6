package mask

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
)

var (
	months = form.Words(`Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec January February March April June
		July August September October November December`)
	weekdays = form.Words("Mon Tue Wed Thu Fri Sat Sun Monday Tuesday Wednesday Thursday Friday Saturday Sunday")
	zones    = form.Words("UTC GMT PST PDT MST MDT CST CDT EST EDT CET CEST BST IST JST AM PM")

	timeUnits = form.Words(`ns us ms s m h d sec secs min mins hr hrs msec millis nanosecond nanoseconds microsecond microseconds
		millisecond milliseconds second seconds minute minutes hour hours day days`)
	sizeUnits = form.Words("B kB KB MB GB TB KiB MiB GiB TiB Ki Mi Gi Ti K M G k kb mb gb byte bytes")
)

// layoutEnd returns the end of layout at text[i:], or 0. In a layout, 9 is a digit,
// 8 is one or two, and x is a hexadecimal digit.
func layoutEnd(text string, i int, layout string) int {
	for _, want := range []byte(layout) {
		c := byteAt(text, i)
		switch {
		case want == '8' && isDigit(c) && isDigit(byteAt(text, i+1)):
			i++
		case (want == '9' || want == '8') && isDigit(c), want == 'x' && isHex(c), want == c && want != 'x':
		default:
			return 0
		}
		i++
	}
	if isDigit(byteAt(text, i)) {
		return 0
	}
	return i
}

// anyLayoutEnd returns the end of the first layout that fits at text[i:], or 0.
func anyLayoutEnd(text string, i int, layouts ...string) int {
	for _, layout := range layouts {
		if end := layoutEnd(text, i, layout); end > 0 {
			return end
		}
	}
	return 0
}

// timeLen matches a date, a time of day, or both.
func timeLen(text string, i int) int {
	end := dateEnd(text, i)
	if end == 0 {
		if byteAt(text, i-1) == ':' { // a line and a column
			return 0
		}
		return max(0, clockEnd(text, i)-i)
	}
	for _, sep := range []string{"T", " ", "_", ", ", " @ ", ":"} {
		if strings.HasPrefix(text[end:], sep) {
			end = max(end, clockEnd(text, end+len(sep)))
		}
	}
	return max(end, anyLayoutEnd(text, end, " 2099", "T99-99-99", "_99-99-99", "-999999")) - i
}

func dateEnd(text string, i int) int {
	if isDigit(text[i]) {
		if end := anyLayoutEnd(text, i, "9999-99-99", "9999/99/99", "8/8/9999", "99/99/99", "99999999T999999Z",
			"99999999T999999"); end > 0 {
			return end
		}
		day := span(text, i, isDigit)
		if day-i <= 2 && strings.IndexByte(" -/", byteAt(text, day)) >= 0 {
			if month := span(text, day+1, isLetter); months[text[day+1:month]] {
				return anyLayoutEnd(text, month, " 9999", "-9999", "/9999")
			}
		}
		return 0
	}
	if !isUpper(text[i]) {
		return 0
	}
	end := span(text, i, isLetter)
	switch word := text[i:end]; {
	case months[word]:
		return anyLayoutEnd(text, end, " 8, 9999", " 8", "  9")
	case weekdays[word]:
		if next := len(text) - len(strings.TrimLeft(text[end:], ", ")); next > end && next < len(text) && !weekdays[ahead(text, next, "")] {
			return dateEnd(text, next)
		}
	case len(word) == 1 && strings.ContainsAny(word, "IWEF") && layoutEnd(text, end, "9999 99:99:99") > 0:
		return end + len("0102") // klog's level and date
	}
	return 0
}

func clockEnd(text string, i int) int {
	end := layoutEnd(text, i, "8:99:99")
	if end == 0 {
		return 0
	}
	if c := byteAt(text, end); (c == '.' || c == ',') && isDigit(byteAt(text, end+1)) {
		end = span(text, end+1, isDigit)
	}
	end = max(end, anyLayoutEnd(text, end, "Z", "+99:99", "-99:99", "+9999", "-9999", " +9999", " -9999"))
	if byteAt(text, end) == ' ' {
		if zone := ahead(text, end+1, ""); zones[zone] {
			end += 1 + len(zone)
		}
	}
	return end
}

// numberEnd returns the end of the decimal number at text[i:].
func numberEnd(text string, i int) int {
	end := span(text, i, isDigit)
	for end > i && end-i < maxLookahead && layoutEnd(text, end, ",999") > 0 {
		end += len(",999")
	}
	if end > i && byteAt(text, end) == '.' && isDigit(byteAt(text, end+1)) {
		end = span(text, end+1, isDigit)
	}
	return end
}

// durationLen matches "1h2m3.5s" and "30 seconds".
func durationLen(text string, i int) int {
	end := i
	for end-i < maxLookahead {
		next := quantityEnd(text, end, timeUnits)
		if next == 0 {
			break
		}
		end = next
	}
	if isAlnum(byteAt(text, end)) || inName(text, i) {
		return 0
	}
	return end - i
}

func sizeLen(text string, i int) int {
	end := quantityEnd(text, i, sizeUnits)
	if end == 0 || isAlnum(byteAt(text, end)) || inName(text, i) {
		return 0
	}
	return end - i
}

func quantityEnd(text string, i int, units map[string]bool) int {
	at := numberEnd(text, i)
	if at == i {
		return 0
	}
	if byteAt(text, at) == ' ' {
		at++
	}
	if strings.HasPrefix(text[at:], "µs") && units["us"] {
		return at + len("µs")
	}
	if end := span(text, at, isLetter); units[text[at:end]] {
		return end
	}
	return 0
}

// TimeLen returns the length of the date or time that s starts with, or 0.
func TimeLen(s string) int {
	if s == "" {
		return 0
	}
	return timeLen(s, 0)
}

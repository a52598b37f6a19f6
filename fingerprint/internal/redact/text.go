package redact

import "strings"

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isAlnum(c byte) bool { return alnum[c] }
func isQuote(c byte) bool { return c == '"' || c == '\'' || c == '`' }

var alnum = func() (table [256]bool) {
	for c := range table {
		table[c] = isDigit(byte(c)) || isLower(byte(c)|0x20)
	}
	return table
}()

// inSet is for short sets, in which a loop is quicker than [strings.IndexByte].
func inSet(c byte, set string) bool {
	for i := range len(set) {
		if set[i] == c {
			return true
		}
	}
	return false
}

func hasDigit(s string) bool { return strings.ContainsAny(s, "0123456789") }
func isHex(s string) bool    { return strings.Trim(s, "0123456789abcdefABCDEF-") == "" }
func isCaps(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return 'a' <= r && r <= 'z' })
}

// nextWord returns where the next letter or digit is in s[i:], or len(s). The end of an escape does not count.
func nextWord(s string, i int) int {
	for i < len(s) && !isAlnum(s[i]) {
		n := 1
		if s[i] == '\\' || s[i] == '%' {
			_, n = escaped(s[i:])
		}
		i += n
	}
	return i
}

// skip returns the end of the run of letters, digits and extra bytes at s[i:].
func skip(s string, i int, extra string) int {
	for i < len(s) && (isAlnum(s[i]) || inSet(s[i], extra)) {
		i++
	}
	return i
}

// past returns the end of the run of bytes from set at s[i:].
func past(s string, i int, set string) int {
	for i < len(s) && inSet(s[i], set) {
		i++
	}
	return i
}

// byteAt returns s[i], or 0 outside s.
func byteAt(s string, i int) byte {
	if i < 0 || i >= len(s) {
		return 0
	}
	return s[i]
}

// reach bounds how far a rule looks to either side, which keeps the time linear.
const reach = 256

// before returns what is within reach on the line ahead of s[i].
func before(s string, i int) string {
	s = s[max(0, i-reach):i]
	return s[strings.LastIndexByte(s, '\n')+1:]
}

// after returns what is within reach on the line from s[i].
func after(s string, i int) string {
	line, _, _ := strings.Cut(s[i:min(len(s), i+reach)], "\n")
	return strings.TrimSuffix(line, "\r")
}

// lastWord returns the last run of letters and digits in s, in lower case.
func lastWord(s string) string {
	end := len(s)
	for end > 0 && !isAlnum(s[end-1]) {
		end--
	}
	start := end
	for start > 0 && isAlnum(s[start-1]) {
		start--
	}
	return strings.ToLower(s[start:end])
}

// runEnd returns the end of the digits, the capitals or the one word that s[i:] starts with.
func runEnd(s string, i int) int {
	end := i + 1
	switch {
	case isDigit(s[i]):
		for isDigit(byteAt(s, end)) {
			end++
		}
	case isUpper(s[i]) && !isLower(byteAt(s, end)):
		for isUpper(byteAt(s, end)) && !isLower(byteAt(s, end+1)) {
			end++
		}
	default:
		for isLower(byteAt(s, end)) {
			end++
		}
	}
	return end
}

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

package redact

import (
	"regexp"
	"slices"
	"strings"
)

// maxValueDistance bounds how far past a key its value is sought.
const maxValueDistance = 16 << 10

// byContext finds the secrets that the words around them identify.
func byContext(found []span, text string) []span {
	for i := nextWord(text, 0); i < len(text); i = nextWord(text, i) {
		end := skip(text, i, "_-")
		if s := secretAfter(text[:min(len(text), end+maxValueDistance)], i, end); s.end > s.start {
			found = append(found, s)
			end = s.end
		}
		i = end
	}
	return found
}

// secretAfter returns the secret that the word text[start:end] introduces, if any.
func secretAfter(text string, start, end int) span {
	word, before, after := text[start:end], text[:start], text[end:]
	switch {
	case strings.HasPrefix(after, "://"):
		return userInfo(text, end+len("://"))
	case strings.HasSuffix(before, "-") && (word == "u" || word == "user" || word == "p"):
		return commandLine(text, start, end)
	case strings.EqualFold(word, "bearer") || word == "Basic":
		return credential(text, end)
	}
	switch kind := kindOf(word, before); kind {
	case notKey:
		return span{}
	case header:
		return headerValue(text, start, end)
	default:
		return keyValue(text, start, end, kind)
	}
}

type keyKind int

const (
	notKey   keyKind = iota
	password         // its value may be any word
	token            // the word is common in messages too, so its value must look like a secret
	header
)

// keyEndings are how the names of secrets end, in lower case and without separators.
var keyEndings = []struct {
	ending string
	kind   keyKind
}{
	{"password", password}, {"passwd", password}, {"passphrase", password},
	{"apikey", password}, {"accesskey", password}, {"secretkey", password}, {"accountkey", password},
	{"clientsecret", password}, {"keydata", password}, {"secretkeybase", password},
	{"privatekey", token}, {"signingkey", token}, {"encryptionkey", token}, {"licensekey", token}, {"masterkey", token},
	{"token", token}, {"secret", token}, {"credential", token}, {"credentials", token}, {"dockerconfigjson", token},
	{"authorization", header}, {"cookie", header},
}

// shortEndings are too short, or too common, to tell a secret's name by themselves.
var shortEndings = []string{"pass", "pwd", "auth", "pat", "key", "sig", "signature"}

func kindOf(word, before string) keyKind {
	if len(word) < 3 {
		return notKey
	}
	var buf [24]byte
	at, last := len(buf), 0 // last is the length of the word's last part
	for i := len(word) - 1; i >= 0 && at > 0; i-- {
		if isAlnum(word[i]) {
			at--
			buf[at] = word[i] | 0x20
		} else if last == 0 {
			last = len(buf) - at
		}
	}
	name := buf[at:]
	for _, k := range keyEndings {
		if n := len(name) - len(k.ending); n >= 0 && name[n] == k.ending[0] && string(name[n:]) == k.ending {
			return k.kind
		}
	}
	if last == 0 {
		last = len(name)
	}
	inQuery := strings.HasSuffix(before, "?") || strings.HasSuffix(before, "&")
	switch part := string(name[len(name)-last:]); {
	case !slices.Contains(shortEndings, part):
	case part == "pass" && word != "PASS" && last < len(name), part == "pwd" && word != "PWD":
		return password
	case part == "auth", part == "pat" && last < len(name), part == "key" && last < len(name) && word == strings.ToUpper(word):
		return token
	case inQuery && (part == "sig" || part == "signature" || part == "key"):
		return password
	}
	return notKey
}

var (
	separator = regexp.MustCompile(`^\\*["']?\]?[ \t]*(:=|=>|=|:)[ \t]*`)
	// A pod's or a job's variables are printed as a name and then a value.
	namedValue = regexp.MustCompile(`^\\*["']?,?\s*\\*["']?[Vv]alue\\*["']?[ \t]*[:=][ \t]*`)
)

// keyValue returns the value that follows the name of a secret.
func keyValue(text string, start, end int, kind keyKind) span {
	before, after := text[max(0, start-200):start], text[end:min(len(text), end+80)]
	before = before[strings.LastIndexByte(before, '\n')+1:]
	if m := namedValue.FindString(after); m != "" {
		s, _ := value(text, end+len(m))
		return s
	}
	if m := separator.FindStringSubmatch(after); m != nil {
		at := end + len(m[0])
		if strings.HasPrefix(text[at:], m[1]) {
			return span{} // "==" compares, and "::" names a module
		}
		s, quoted := value(text, at)
		if m[1] != ":" || quoted {
			return s
		}
		// After a colon, "reading the token: timed out" is more usual than a secret.
		rest, _, _ := strings.Cut(text[max(s.end, at):], "\n")
		alone := strings.TrimSpace(rest) == "" && (kind == password || strings.Trim(before, " \t-.") == "")
		// A parser's "unexpected token" is a word of the source.
		isSyntax := strings.HasSuffix(strings.ToLower(before), "unexpected ") && s.end-s.start < 20
		if alone || looksSecret(text[s.start:s.end]) && !isSyntax {
			return s
		}
		return span{}
	}
	switch {
	case strings.HasPrefix(after, ">") && strings.HasSuffix(before, "<"):
		if n := strings.IndexAny(text[end+1:], "<\n"); n > 0 && strings.HasPrefix(text[end+1+n:], "</") {
			return span{end + 1, end + 1 + n}
		}
	case strings.HasPrefix(after, " ") && !strings.HasPrefix(after, " -"):
		s, _ := value(text, end+1)
		v := text[s.start:s.end]
		isFlag := strings.HasSuffix(before, "--")
		isNetrc := kind == password && strings.Contains(before, "machine ") && strings.Contains(before, "login ")
		// `secret "db-2" not found` names a secret and does not give it.
		isLong := len(v) >= 20 && hasDigit(v) && skip(v, 0, "_") == len(v)
		if isFlag || isNetrc || isLong {
			return s
		}
	}
	return span{}
}

func looksSecret(v string) bool {
	return len(v) >= 6 && (hasDigit(v) || strings.ContainsAny(v, "!@#$%^*+")) || len(v) >= 20 && skip(v, 0, "_-") == len(v)
}

var harmless = []string{"true", "false", "null", "nil", "<nil>", "none", "undefined", "|", ">", "|-"}

// value returns the quoted or bare value at text[at:], unless it is plainly no secret.
func value(text string, at int) (s span, quoted bool) {
	rest, _, _ := strings.Cut(text[at:], "\n")
	rest = strings.TrimSuffix(rest, "\r")
	open := len(rest) - len(strings.TrimLeft(rest, `\`))
	if quoted = open < len(rest) && (rest[open] == '"' || rest[open] == '\''); quoted {
		quote := rest[:open+1]
		at, rest = at+len(quote), rest[len(quote):]
		rest = rest[:closingQuote(rest, quote)]
	} else if i := strings.IndexAny(rest, " \t\"'"); i >= 0 {
		rest = strings.TrimRight(rest[:i], `\`)
	}
	if !quoted {
		rest = rest[:nextField(rest)]
		// Closing punctuation belongs to the text around, unless it ends an earlier mark.
		rest = rest[:max(len(strings.TrimRight(rest, ",;)}]")), markEnd(rest))]
	}
	isVariable := strings.HasPrefix(rest, "${") || strings.HasPrefix(rest, "$(") ||
		strings.HasPrefix(rest, "$") && rest == strings.ToUpper(rest) && !hasDigit(rest)
	if isVariable || strings.Trim(rest, "*{[") == "" || slices.Contains(harmless, strings.ToLower(rest)) {
		return span{}, quoted
	}
	return span{at, at + len(rest)}, quoted
}

// markEnd returns the end of the last mark in s, or 0.
func markEnd(s string) int {
	if i := strings.LastIndex(s, Mark); i >= 0 {
		return i + len(Mark)
	}
	return 0
}

func closingQuote(s, quote string) int {
	for i := 0; i < len(s); i++ {
		if strings.HasPrefix(s[i:], quote) {
			return i
		}
		if s[i] == '\\' && len(quote) == 1 {
			i++
		}
	}
	return len(s)
}

// nextField returns where the next "&name=" or ";name=" starts. A password may
// hold those separators too, so they end a value only before a name.
func nextField(s string) int {
	for i := range len(s) {
		if s[i] == '&' || s[i] == ';' {
			if end := skip(s, i+1, "_-"); end > i+1 && strings.HasPrefix(s[end:], "=") {
				return i
			}
		}
	}
	return len(s)
}

var scheme = regexp.MustCompile(`^(?i)\[?\\*["']?((?:bearer|basic|token|digest|negotiate|ntlm|oauth|apikey|aws4-hmac-sha256)[ \t]+)?`)

// headerValue returns the value of an Authorization or Cookie header, without its scheme.
func headerValue(text string, start, end int) span {
	sep := separator.FindString(text[end:min(len(text), end+80)])
	if sep == "" {
		return span{}
	}
	at := end + len(sep)
	m := scheme.FindStringSubmatch(text[at:min(len(text), at+80)])
	if strings.HasPrefix(text[at:], Mark) {
		return span{}
	}
	at += len(m[0])
	rest, _, _ := strings.Cut(text[at:], "\n")
	first, _, _ := strings.Cut(rest, " ")
	switch {
	case strings.Contains(strings.TrimRight(first, "=\"',]\r"), "="): // a list of fields
		if i := strings.IndexAny(rest, "'\r"); i >= 0 {
			rest = rest[:i]
		}
		return span{at, at + len(rest)}
	case m[1] != "" || looksSecret(first) || isUpper(text[start]) && first == rest:
		s, _ := value(text, at)
		return s
	}
	return span{}
}

// credential returns the token after a bare "Bearer" or "Basic".
func credential(text string, end int) span {
	if !strings.HasPrefix(text[end:], " ") {
		return span{}
	}
	s := span{end + 1, skip(text, end+1, "_-.~+/=")}
	v := text[s.start:s.end]
	if len(v) >= 8 && (hasDigit(v) || strings.HasSuffix(v, "=") && !strings.HasPrefix(text[s.end:], `"`)) || len(v) >= 20 {
		return s
	}
	return span{}
}

// userInfo returns the user and password of the URL whose authority starts at text[at:].
func userInfo(text string, at int) span {
	url := text[at:min(len(text), at+2048)]
	if i := strings.IndexAny(url, " \t\r\n\"<>"); i >= 0 {
		url = url[:i]
	}
	authority, _, _ := strings.Cut(url, "/")
	n := strings.LastIndexByte(authority, '@')
	// An unescaped password may hold a slash, but then what follows the colon is no port.
	if _, port, ok := strings.Cut(authority, ":"); n < 0 && ok && !strings.HasPrefix(url, "[") && strings.Trim(port, "0123456789") != "" {
		n = strings.IndexByte(url, '@')
	}
	// A short name alone is a user, such as "git"; a long one is a token.
	if n < 0 || n < 16 && !strings.Contains(url[:n], ":") {
		return span{}
	}
	return span{at, at + n}
}

// commandLine returns the secret of curl's "-u user:secret" or a login's "-p secret".
func commandLine(text string, start, end int) span {
	if !strings.HasPrefix(text[end:], " ") && !strings.HasPrefix(text[end:], "=") {
		return span{}
	}
	before := text[max(0, start-200):start]
	before = before[strings.LastIndexByte(before, '\n')+1:]
	s, _ := value(text, end+1)
	if text[start] == 'p' {
		if strings.Contains(before, " login ") || strings.Contains(before, "sshpass ") {
			return s
		}
	} else if _, secret, ok := strings.Cut(text[s.start:s.end], ":"); ok &&
		(strings.Contains(before, "curl") || strings.Trim(secret, "0123456789") != "") {
		return span{s.end - len(secret), s.end}
	}
	return span{}
}

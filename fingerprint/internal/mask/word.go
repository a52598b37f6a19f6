package mask

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
)

// matchWord classifies the run of letters and digits at text[i:].
func matchWord(text string, i int) (Span, int) {
	end := span(text, i, isAlnum)
	word := text[i:end]
	digits := span(text, i, isDigit) - i
	switch {
	case digits > 0 && isCode(text, i, end):
		return Span{}, end
	case digits == len(word) && digits < 7:
		end = numberEnd(text, i)
		return Span{i, end, Number}, span(text, end, isAlnum)
	case strings.HasPrefix(word, "0x"), isHash(word, byteAt(text, i-1)), generated(word, inName(text, i)), namesProxy(text[:i]):
		return Span{i, end, ID}, end
	case digits > 0:
		return Span{i, i + digits, Number}, end // "3rd", "10x"
	}
	// A word with a serial number, unless it is a code such as E0308 or TS2345.
	if !isDigit(word[len(word)-1]) {
		return Span{}, end
	}
	stem := strings.TrimRight(word, "0123456789")
	if serial := len(word) - len(stem); numbered[strings.ToLower(stem)] || serial >= 4 && stem != strings.ToUpper(stem) || serial > 6 {
		return Span{i + len(stem), end, Number}, end
	}
	return Span{}, end
}

// numbered are the nouns whose instances differ only by a serial number.
var numbered = form.Words(`node host worker master server machine vm pod runner agent executor slave thread pool func lambda
	user tenant client shard replica broker db web app job build run tmp temp gw eth veth loop proxy`)

// technical words only look generated.
var technical = form.Words(`e2e k8s k3s s3 i18n l10n a11y log4j log4js slf4j neo4j web3j s390x ppc64 ppc64le ppc64el mips64le utf8mb4
	x509 http2 pkcs1 pkcs7 pkcs8 pkcs11 pkcs12 tls12 tls13 md5sum sha1sum ed25519 secp256k1 x25519 win32 c3p0 p2p
	https xhtml mssql pgsql psql rdbms smtps sshfs nfsv3 nfsv4 tlsv1 sslv3 grpcs mdns dhcpd httpd`)

// inName reports whether the word at text[i:] is a later part of a name.
func inName(text string, i int) bool {
	c := byteAt(text, i-1)
	return (c == '-' || c == '_') && isAlnum(byteAt(text, i-2))
}

// namesProxy reports whether before ends with a generated class's kind, as in "Cart$HibernateProxy$", so that its random part follows.
func namesProxy(before string) bool {
	kind := strings.TrimRight(before, "$")
	if len(kind) == len(before) {
		return false
	}
	kind = kind[max(0, len(kind)-40):]
	return strings.Contains(kind, "$") && slices.ContainsFunc(proxyKinds, func(k string) bool { return strings.HasSuffix(kind, k) })
}

var proxyKinds = []string{"Proxy", "Mock", "ByteBuddy", "CGLIB", "Guice", "auxiliary", "Lambda"}

// minBareHash is the length from which hexadecimal letters are a digest even without a digit.
const minBareHash = 12

// isHash reports whether word is a digest, an address or a long number.
func isHash(word string, before byte) bool {
	if span(word, 0, isHex) < len(word) {
		return false
	}
	if before == '@' { // the JVM's identity hash drops leading zeros
		return len(word) >= 5
	}
	// One capital before digits is a code, as in C4996.
	return len(word) >= minBareHash || len(word) >= 6 && hasDigit(word) && (len(word) > 6 || !isUpper(word[0]))
}

// generated reports whether word looks drawn at random. A part of a longer name
// needs less evidence, since that is where generators put their suffixes.
func generated(word string, partOfName bool) bool {
	// Small letters with a vowel among them are the commonest case by far.
	if len(word) < 4 || span(word, 0, isLower) == len(word) && span(word, 0, isConsonant) < len(word) || technical[word] {
		return false
	}
	var upper, digits, vowels, switches, caseSwitches int
	for i := range len(word) {
		c := word[i]
		switch {
		case isDigit(c):
			digits++
		case isUpper(c):
			upper++
		}
		if isVowel(c) {
			vowels++
		}
		if i > 0 && isDigit(c) != isDigit(word[i-1]) {
			switches++
		} else if i > 0 && isUpper(c) != isUpper(word[i-1]) {
			caseSwitches++
		}
	}
	mixedCase := upper > 0 && upper+digits < len(word)
	switch {
	case len(word) == 4:
		return partOfName && digits > 0 && upper == 0 && span(word, 0, isHex) == 4
	case upper == 0 && vowels == 0 && (partOfName || len(word) >= 8):
		return true // Kubernetes leaves the vowels out, so that no suffix spells a word
	case upper == 0 && partOfName && len(word) >= 8 && digits > 0 && !strings.ContainsAny(word, "aeou"):
		return true // other alphabets keep the i and the y
	case mixedCase:
		return (switches+caseSwitches)*2 > len(word) && (switches >= 2 || len(word) >= 10 && upper*5 >= len(word)*2) && !hasWord(word) ||
			switches >= 6
	case upper > 0:
		return switches >= 3
	case switches >= 2:
		return switches >= 4 || !hasWord(word) || partOfName && len(word) <= 8
	}
	return partOfName && isDigit(word[0])
}

func isVowel(c byte) bool {
	c |= 0x20
	return c == 'a' || c == 'e' || c == 'i' || c == 'o' || c == 'u' || c == 'y'
}

func isConsonant(c byte) bool { return isLetter(c) && !isVowel(c) }

// hasWord reports whether s has a run of small letters that is pronounceable.
func hasWord(s string) bool {
	for i := 0; i < len(s); i++ {
		start, vowels := i, 0
		for ; i < len(s) && isLower(s[i]); i++ {
			if isVowel(s[i]) {
				vowels++
			}
		}
		if n := i - start; n >= 5 && vowels*4 >= n {
			return true
		}
	}
	return false
}

// Stem returns the name of a pod, namespace or the like without its generated parts.
func Stem(name string) string {
	parts := strings.Split(name, "-")
	// What follows a replica set's hash is the pod's suffix, whatever it looks like.
	if n := len(parts); n > 2 && len(parts[n-1]) == 5 && len(parts[n-2]) >= 8 && generated(parts[n-2], true) {
		parts = parts[:n-2]
	}
	if n := len(parts); n > 1 && len(parts[n-1]) == 5 && hasDigit(parts[n-1]) && !technical[parts[n-1]] {
		parts = parts[:n-1]
	}
	name = strings.Join(parts, "-")
	spans := Find(name)
	for i := range spans {
		spans[i].As = ""
	}
	parts = slices.DeleteFunc(strings.Split(Apply(name, spans), "-"), func(s string) bool { return s == "" })
	if len(parts) == 0 {
		return "*"
	}
	return strings.Join(parts, "-")
}

func uuidLen(text string, i int) int {
	return max(0, anyLayoutEnd(text, i, "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx", "xxxxxxxx_xxxx_xxxx_xxxx_xxxxxxxxxxxx")-i)
}

// versionLen matches "1.2.3" and "v1.2", with any pre-release and build parts.
func versionLen(text string, i int) int {
	end, minParts := i, 3
	if text[i] == 'v' {
		end, minParts = i+1, 2
	}
	parts := 0
	for next := end; isDigit(byteAt(text, next)) && parts < 8; next = end + 1 {
		end = span(text, next, isDigit)
		if parts++; byteAt(text, end) != '.' {
			break
		}
	}
	if parts < minParts {
		return 0
	}
	end = span(text, end, isAlnum)
	for at := end; at-i < maxLookahead && strings.IndexByte(".-+_~", byteAt(text, at)) >= 0; {
		part := ahead(text, at+1, "")
		if part == "" || !hasDigit(part) && !releaseWords[strings.ToLower(part)] {
			break
		}
		at += 1 + len(part)
		end = at
	}
	return end - i
}

var releaseWords = form.Words("alpha beta rc pre dev snapshot nightly ci test final release ga okd latest incompatible dirty")

var (
	idKeys = form.Words(`id uid uuid guid tenant req request trace span session user account host hostname
		node nonce txn tx sha commit revision seed`)
	idEnding = []string{"_id", "-id", ".id", "Id", "ID", "UID", "_uid", "_uuid"}
)

// idValueLen matches the value of a key that names an instance, whatever its shape.
func idValueLen(text string, i int) int {
	key := text[max(0, i-40):i]
	if c := byteAt(text, i-1); c != '=' && c != '"' && c != '\'' {
		return 0
	}
	key = strings.TrimRight(key, `"'\ `)
	if !strings.HasSuffix(key, "=") && !strings.HasSuffix(key, `":`) {
		return 0
	}
	key = strings.TrimRight(key[:len(key)-1], `"\`)
	key = key[strings.LastIndexAny(key, " \t\n\"{[(,;&?")+1:]
	if !idKeys[strings.ToLower(key)] && !slices.ContainsFunc(idEnding, func(e string) bool { return strings.HasSuffix(key, e) }) {
		return 0
	}
	return len(strings.TrimRight(ahead(text, i, "._-"), "._-"))
}

// elisionLen matches the remains of two words around a "..." that took the text between them.
func elisionLen(text string, i int) int {
	end := span(text, i, isAlnum)
	if !strings.HasPrefix(text[end:], "...") || !isAlnum(byteAt(text, end+3)) || isUpper(text[end+3]) {
		return 0
	}
	return span(text, end+3, isAlnum) - i
}

// codeWords come just before a number that says what went wrong.
var codeWords = form.Words(`code status exit exited exitcode exitstatus statuscode errorcode returncode retcode errno error err signal
	rc returned http hresult sqlstate`)

// fillers may stand between such a word and its number.
var fillers = form.Words("with is was of value")

// statusPhrases start the names of the HTTP statuses.
var statusPhrases = form.Words(`OK Created Accepted No Moved Found See Not Temporary Permanent Bad Unauthorized Payment Forbidden
	Method Proxy Request Conflict Gone Precondition Payload Unsupported Unprocessable Locked Too Internal Service Gateway Client Server`)

// isCode reports whether text[i:end], which starts with a digit, is an exit,
// error or status code.
func isCode(text string, i, end int) bool {
	word := text[i:end]
	if c := byteAt(text, end); (c == '.' || c == '/' || c == '-') && isAlnum(byteAt(text, end+1)) {
		return false
	}
	before := text[max(0, i-80):i]
	before = before[strings.LastIndexByte(before, '\n')+1:]
	if strings.HasSuffix(before, "-") && inName(text, i) {
		prefix := before[strings.LastIndexAny(before, " \t([:")+1 : len(before)-1]
		return len(word) == 5 && len(prefix) == 3 && prefix == strings.ToUpper(prefix) // ORA-00942
	}
	if n, _ := strconv.Atoi(word); isStatus(n) && strings.HasSuffix(before, "_") && isUpper(byteAt(before, len(before)-2)) {
		return true // ERR_FETCH_404
	}
	if servicePorts[word] && strings.HasSuffix(before, ":") && endsWithHost(before[:len(before)-1]) {
		return true
	}
	n, err := strconv.Atoi(word)
	if err != nil && (!strings.HasPrefix(word, "0x") || len(word) != len("0xc0000005")) {
		return false
	}
	after := text[end:min(len(text), end+30)]
	next := ahead(strings.TrimLeft(after, " (:-"), 0, "")
	last, gap := lastWord(before)
	if fillers[last] {
		last, _ = lastWord(before[:len(before)-len(gap)-len(last)])
	}
	// "error: 3 tests failed" counts, where "error 3" and "error: 503" name.
	counts := strings.HasPrefix(after, " ") && next != "" && isLower(next[0]) &&
		(strings.Contains(gap, ":") && strings.HasPrefix(last, "err") || last == "returned" && !isStatus(n))
	if codeWords[last] && len(gap) <= 4 && !strings.ContainsAny(gap, ",.") && !counts {
		return true
	}
	if !isStatus(n) || strings.HasSuffix(before, ":") && isAlnum(byteAt(before, len(before)-2)) && !strings.HasSuffix(before, "was:") {
		return false
	}
	last, _ = lastWord(before)
	endsClause := next == "" || !strings.HasPrefix(after, " ")
	if statusPhrases[next] || answerWords[last] && isErrorStatus(n) && endsClause {
		return true
	}
	line := strings.ToLower(before + after)
	inLine := func(word string) bool { return strings.Contains(line, word) }
	return !timeUnits[next] && !sizeUnits[next] && slices.ContainsFunc([]string{"status", "http ", "http/", "respon", "code"}, inLine)
}

// lastWord returns the last word of s in lower case, and what follows it.
func lastWord(s string) (word, gap string) {
	end := len(s)
	for end > 0 && !isAlnum(s[end-1]) {
		end--
	}
	start := end
	for start > 0 && isAlnum(s[start-1]) {
		start--
	}
	return strings.ToLower(s[start:end]), s[end:]
}

// answerWords come just before the status with which a server answered.
var answerWords = form.Words("with got received answered gave")

// isErrorStatus reports whether n is one of the HTTP statuses that servers fail with most.
func isErrorStatus(n int) bool {
	return slices.Contains([]int{400, 401, 403, 404, 405, 408, 409, 413, 422, 429, 500, 502, 503, 504}, n)
}

func isStatus(n int) bool {
	return 200 <= n && n <= 204 || 301 <= n && n <= 308 || 400 <= n && n <= 431 || 500 <= n && n <= 511 || 520 <= n && n <= 530
}

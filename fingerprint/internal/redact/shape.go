package redact

import (
	"slices"
	"strings"
)

// A format is a kind of token that its issuer starts with a fixed prefix.
type format struct {
	prefixes string
	extra    string // what it may hold besides letters and digits
	minLen   int    // bytes after the prefix
}

var formats = []format{
	{"ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", "_", 8},                                               // GitHub
	{"glpat- gldt- glrt- glptt- glcbt- gloas- glft- glsoat- glagent- glimt- GR1348941", "_-.", 16}, // GitLab
	{"xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp-", "-", 10},                                         // Slack
	{"hooks.slack.com/services/ hooks.slack.com/workflows/ discord.com/api/webhooks/", "/_-", 16},
	{"AKIA ASIA ABIA ACCA", "", 16},                        // AWS
	{"AIza GOCSPX- ya29.", "_-.", 20},                      // Google
	{"ATATT ATCTT ATBB", "_-=", 20},                        // Atlassian
	{"sha256~", "_-", 20},                                  // OpenShift
	{"sk_live_ sk_test_ rk_live_ rk_test_ whsec_", "", 16}, // Stripe
	{"sk-", "_-", 32}, // language-model services
	{"npm_ hf_ dop_v1_ doo_v1_ shpat_ rubygems_ bkua_ dapi", "", 30},      // registries and clouds
	{"pypi-AgE dckr_pat_ glsa_ glc_ sqp_ squ_ CCIPAT_ tskey-", "_-=", 20}, // likewise
	{"hvs. hvb. SG.", "_-.", 24},                                          // Vault, SendGrid
	{"AGE-SECRET-KEY- LTAI", "", 20},
	{"pscale_tkn_ pscale_pw_ pscale_oauth_ atlasv1. FLWSECK sq0atp- sq0csp- EAAA", "_-=.", 20},
	// These are followed by hexadecimal, which alone would pass for a digest.
	{"shpss_ shpca_ shppa_ dor_v1_ sgp_ sbp_ pul- PMAK- sntryu_ xkeysib- shippo_live_ shippo_test_ rdme_ tfp_", "-_", 32},
	{"eyJ ZXlK", "_-.=+/", 20}, // JSON in base64: a JWT, or a registry's login
	{"LS0tLS1C", "+/=", 20},    // PEM in base64, as in a kubeconfig
}

type prefix struct {
	text string
	format
}

// prefixes holds the formats by the [prefixKey] of their prefixes.
var prefixes = func() (table [1 << 10][]prefix) {
	for _, f := range formats {
		for text := range strings.FieldsSeq(f.prefixes) {
			table[prefixKey(text, 0)] = append(table[prefixKey(text, 0)], prefix{text, f})
		}
	}
	return table
}()

// prefixKey hashes the two bytes at text[i:].
func prefixKey(text string, i int) int { return int(text[i]&31)<<5 | int(byteAt(text, i+1)&31) }

// byShape finds the secrets that need no context.
func byShape(found []span, text string) []span {
	blobEnd := 0
	for i := nextWord(text, 0); i < len(text); i = nextWord(text, i) {
		if end := tokenEnd(text, i); end > 0 {
			found = append(found, span{i, end})
			i = end
			continue
		}
		wordEnd := skip(text, i, "")
		if wordEnd-i >= minRandomPart && isVendors(text, i, wordEnd) {
			wordEnd = skip(text, wordEnd, "_-~=")
			found = append(found, span{i, wordEnd})
		}
		if i >= blobEnd {
			blobEnd = skip(text, wordEnd, "+/")
			if isRandom(text[i:blobEnd]) && !isChecksum(text[:i]) {
				end := len(text) - len(strings.TrimLeft(text[blobEnd:], "=")) // with its padding
				found = append(found, span{i, end})
			}
		}
		i = wordEnd
	}
	return found
}

// tokenEnd returns the end of the prefixed token at text[i:], or 0.
func tokenEnd(text string, i int) int {
	for _, p := range prefixes[prefixKey(text, i)] {
		if !strings.HasPrefix(text[i:], p.text) {
			continue
		}
		start := i + len(p.text)
		// Judge by a bounded part, so that a long line of near misses stays cheap.
		body := text[start:skip(text[:min(len(text), start+200)], start, p.extra)]
		// Lower-case words with hyphens between them are a name, not a token.
		isName := strings.Contains(body, "-") && !hasDigit(body) && body == strings.ToLower(body)
		if len(body) >= p.minLen && (!isName || len(p.text) > len("sk-")) {
			return len(strings.TrimRight(text[:skip(text, start, p.extra)], "."))
		}
	}
	return 0
}

const minRandomPart = 20

// isVendors reports whether text[start:end] is the random part of a token whose prefix we do not know, as in "acme_live_…".
// The same within a path or a host's name is an identifier.
func isVendors(text string, start, end int) bool {
	first := start
	for first > max(0, start-reach/8) && (isAlnum(text[first-1]) || strings.IndexByte("_-.~", text[first-1]) >= 0) {
		first--
	}
	part := text[start:end]
	if first == start || byteAt(text, first-1) == '/' || byteAt(text, end) == '/' || text[first] == '_' || isChecksum(text[:start]) {
		return false
	}
	return part != strings.ToLower(part) && classOf(part) == random
}

// isRandom reports whether s looks like random bytes in base64: an unlabelled
// key, or a line from the middle of one. Paths and CamelCase names have fewer
// capitals, and longer runs of one case.
func isRandom(s string) bool {
	if len(s) < 40 {
		return false
	}
	upper, lower, changes := 0, 0, 0
	for i := range len(s) {
		switch {
		case isUpper(s[i]):
			upper++
		case isLower(s[i]):
			lower++
		}
		if i > 0 && (isUpper(s[i]) != isUpper(s[i-1]) || isLower(s[i]) != isLower(s[i-1])) {
			changes++
		}
	}
	if !hasDigit(s) && upper*3 < len(s) {
		return false
	}
	return upper*9 >= len(s)*2 && lower*5 >= len(s) && changes*5 >= len(s)*2
}

// isChecksum reports whether before ends with the label of a public digest.
func isChecksum(before string) bool {
	labels := []string{"h1:", "sha512-", "sha384-", "sha256-", "SHA256:"}
	return slices.ContainsFunc(labels, func(label string) bool { return strings.HasSuffix(before, label) })
}

// privateKeys finds the bodies of PEM and PGP private keys, also where the text
// starts or ends within one, and where each line has a log's prefix.
func privateKeys(found []span, text string) []span {
	const label = "PRIVATE KEY"
	for at := 0; ; {
		i := strings.Index(text[at:], label)
		if i < 0 {
			return found
		}
		i += at
		at = skip(text, i, " ")
		if !strings.HasPrefix(text[at:], "---") {
			continue
		}
		at = len(text) - len(strings.TrimLeft(text[at:], "-"))
		header := max(0, i-len("-----BEGIN ENCRYPTED "))
		if end := strings.LastIndex(text[header:i], "-----END"); end >= 0 {
			found = keyBefore(found, text[:header+end])
		} else {
			found = keyAfter(found, text, at)
		}
	}
}

// keyAfter finds the lines of a key that starts at text[at:].
func keyAfter(found []span, text string, at int) []span {
	const maxKeyLen = 16 << 10
	body, _, closed := strings.Cut(text[at:min(len(text), at+maxKeyLen)], "-----")
	closed = closed && strings.HasPrefix(text[at+len(body):], "-----END")
	for line := range strings.Lines(body) {
		content := strings.TrimSpace(line)
		last := content[strings.LastIndexAny(content, " \t")+1:]
		isKey := last == Mark || len(last) >= 16 || skip(content, 0, `+/=\`) == len(content)
		if !closed && !isKey && !strings.Contains(line, "Proc-Type") {
			break
		}
		if content != "" {
			start := at + strings.Index(line, content)
			found = append(found, span{start, start + len(content)})
		}
		at += len(line)
	}
	return found
}

// keyBefore finds the lines of a key that ends where text does.
func keyBefore(found []span, text string) []span {
	// The last line is short, so its length does not identify it.
	for minLen := 1; ; minLen = 40 {
		text = strings.TrimSuffix(strings.TrimRight(text, " \t\r\n"), `\n`)
		start := len(text)
		for start > 0 && (isAlnum(text[start-1]) || strings.IndexByte("+/=", text[start-1]) >= 0) {
			start--
		}
		if len(text)-start < minLen {
			return found
		}
		found = append(found, span{start, len(text)})
		text = text[:start]
	}
}

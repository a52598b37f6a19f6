package mask

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
)

// addressLen matches an IP address with any port, or a hardware address.
func addressLen(text string, i int) int {
	if !isHex(text[i]) {
		return 0
	}
	if end := layoutEnd(text, i, "xx:xx:xx:xx:xx:xx"); end > 0 {
		return end - i
	}
	if end := quadEnd(text, i, '.'); end > 0 && !isLetter(byteAt(text, end)) {
		return portEnd(text, end) - i
	}
	return ipv6Len(text, i)
}

// quadEnd returns the end of four small numbers with sep between them, or 0.
func quadEnd(text string, i int, sep byte) int {
	for part := 0; ; part++ {
		end := span(text, i, isDigit)
		switch {
		case end == i || end-i > 3:
			return 0
		case part == 3:
			return end
		case byteAt(text, end) != sep:
			return 0
		}
		i = end + 1
	}
}

func portEnd(text string, i int) int {
	if byteAt(text, i) == ':' && isDigit(byteAt(text, i+1)) {
		if end := span(text, i+1, isDigit); !servicePorts[text[i+1:end]] {
			return end
		}
	}
	return i
}

// servicePorts are the usual ports of databases and brokers. They say which service was asked, so they are no part of an address.
var servicePorts = form.Words("1433 1521 2181 3306 4222 5432 5672 6379 9042 9092 9200 11211 27017")

func ipv6Len(text string, i int) int {
	const maxAddressLen = 46
	if isAlnum(byteAt(text, i-1)) && text[i] == ':' {
		return 0
	}
	start := i
	if text[i] == '[' {
		start++
	}
	end := span(text[:min(len(text), start+maxAddressLen)], start, func(c byte) bool { return isHex(c) || c == ':' })
	if strings.Count(text[start:end], ":") < 2 || isAlnum(byteAt(text, end)) {
		return 0
	}
	if !strings.HasSuffix(text[start:end], "::") && text[end-1] == ':' {
		end--
	}
	// Without a digit it is more likely a C++ or Ruby name, such as "Face::add".
	if _, err := netip.ParseAddr(text[start:end]); err != nil || start == i && !hasDigit(text[start:end]) {
		return 0
	}
	if start == i {
		return end - i
	}
	if byteAt(text, end) != ']' {
		return 0
	}
	return portEnd(text, end+1) - i
}

var topLevel = form.Words("com org net io dev gov edu cloud internal local localdomain lan corp svc test example invalid")

// IsHost reports whether name is shaped like a DNS name.
func IsHost(name string) bool {
	dot := strings.LastIndexByte(name, '.')
	return dot > 0 && topLevel[name[dot+1:]] && !strings.ContainsAny(name, "/_ ") && !topLevel[name[:strings.IndexByte(name, '.')]]
}

// endsWithHost reports whether s ends with an address or a host's name, and not with a source file's.
func endsWithHost(s string) bool {
	name := s[strings.LastIndexAny(s, " /@\"'(=")+1:]
	return name != "" && (!strings.Contains(name, ".") || !isLetter(name[len(name)-1]) || IsHost(name))
}

// hostLen matches the name of one machine among many, with any port. A name
// with no number in it, such as that of a registry, is a component and stays.
func hostLen(text string, i int) int {
	if c := byteAt(text, i-1); c == '.' || c == '-' && !strings.HasPrefix(text[i:], "ip-") {
		return 0
	}
	name := strings.TrimRight(ahead(text, i, ".-"), ".-")
	if before, ok := strings.CutSuffix(text[:i], "node/"); ok && byteAt(before, len(before)-1) <= ' ' {
		return len(name) // as Kubernetes refers to one
	}
	if strings.HasPrefix(name, "ip-") && quadEnd(name, len("ip-"), '-') > 0 {
		return portEnd(text, i+len(name)) - i
	}
	if !IsHost(name) && (!strings.HasSuffix(text[:i], "://") || !strings.Contains(name, ".")) {
		return 0
	}
	for part := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '.' || r == '-' }) {
		if hasDigit(part) && !technical[part] || generated(part, true) {
			return portEnd(text, i+len(name)) - i
		}
	}
	return 0
}

// queryLen matches a URL's query.
func queryLen(text string, i int) int {
	if !isAlnum(byteAt(text, i-1)) && byteAt(text, i-1) != '/' {
		return 0
	}
	query := strings.TrimRight(ahead(text, i+1, "=&%_-.,+/:~[]"), ".,:")
	if !strings.Contains(query, "=") {
		return 0
	}
	return 1 + len(query)
}

var (
	tempRoots = []string{"/tmp/", "/var/tmp/", "/var/folders/", "/private/", "/dev/shm/", "/run/user/"}
	workRoots = form.Words(`home Users root workspace workspaces builds build go opt usr mnt srv github __w
		runner buildkite bitrise Volumes nix`)
)

// dirLen matches the folders of an absolute file path, which differ between
// machines. The file's own name stays, unless it is a temporary one. A path
// that may be a URL's or a device's, such as /v1/users, stays whole.
func dirLen(text string, i int) int {
	isDrive := isLetter(text[i]) && byteAt(text, i+1) == ':' &&
		(byteAt(text, i+2) == '\\' || byteAt(text, i+2) == '/' && byteAt(text, i+3) != '/')
	if !isDrive && text[i] != '/' && text[i] != '~' {
		return 0
	}
	if c := byteAt(text, i-1); (isAlnum(c) || strings.IndexByte("/.>_-*}", c) >= 0) && !strings.HasSuffix(text[:i], "file://") ||
		strings.HasPrefix(text[i:], "//") {
		return 0
	}
	var path string
	if isDrive {
		path = text[i:i+2] + ahead(text, i+2, `/\._-@+~`)
	} else {
		path = ahead(text, i, "/._-@+~!")
	}
	path = strings.TrimRight(path, `.!/\`)
	last := strings.LastIndexAny(path, `/\`)
	if last <= 0 {
		return 0
	}
	base := path[last+1:]
	dot := strings.LastIndexByte(base, '.')
	hasExtension := dot >= 0 && isLetter(byteAt(base, dot+1))
	if isTemporary(path) {
		// In a temporary folder, a name of small letters alone was chosen by a person.
		isNamed := hasExtension ||
			strings.Count(path, "/") > 2 && strings.Trim(base, "abcdefghijklmnopqrstuvwxyz-") == "" && !generated(base, true)
		if lower := strings.ToLower(base); !isNamed || strings.HasPrefix(lower, "tmp") || strings.HasPrefix(lower, ".tmp") {
			return len(path)
		}
		return last
	}
	root, _, _ := strings.Cut(path[1:], "/")
	if hasExtension || isDrive || path[0] == '~' || workRoots[root] || strings.Contains(path, "/workspace/") {
		return last
	}
	return 0
}

func isTemporary(path string) bool {
	inRoot := slices.ContainsFunc(tempRoots, func(root string) bool { return strings.HasPrefix(path, root) })
	return inRoot || strings.Contains(path, `\Temp\`) || strings.Contains(path, "/_temp/")
}

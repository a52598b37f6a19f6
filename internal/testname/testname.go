// Package testname matches a user's patterns against the name of a test, with or without its file or package.
package testname

import (
	"regexp"
	"strings"
)

var (
	inFile    = regexp.MustCompile(`^\S+\.\w+(?:::| › | > )(.+)`)
	inPackage = regexp.MustCompile(`^\S+?\.((?:Test|Example|Benchmark|Fuzz)\w*(?:/.*)?)$`)
)

// short returns a test's name without its file or Go package.
func short(name string) string {
	if m := inFile.FindStringSubmatch(name); m != nil {
		return strings.ReplaceAll(m[1], "::", ".")
	}
	if m := inPackage.FindStringSubmatch(name); m != nil {
		return m[1]
	}
	return name
}

// Match reports whether re matches the name, whole or short.
func Match(re *regexp.Regexp, name string) bool {
	return re.MatchString(name) || re.MatchString(short(name))
}

// FindAll returns the matches of re in the whole name, or else in the short one.
func FindAll(re *regexp.Regexp, name string) []string {
	if found := re.FindAllString(name, -1); found != nil {
		return found
	}
	return re.FindAllString(short(name), -1)
}

package format

import (
	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// bundler reads why Bundler or RubyGems could not install.
var bundler = scan.Reader{
	Secondary: true,
	Cues:      []string{"could not", "Gem::", "ERROR:  ", "Ruby version", "[!] "},
	Read: func(s *scan.View, n int, _ string) bool {
		switch text := s.Bare(n); {
		case form.Match(text, "Could not fetch specs from %s"):
			end := min(s.Paragraph(n), n+3)
			return addToolMessage(s, n, end, unwrapped(s, n, end))
		case form.Match(text, "Bundler could not find compatible versions %s", "Could not find gem %s",
			"Could not find compatible versions",
			"Could not find %w in any of the sources", "Gem::%wError: %s", "ERROR:  Error installing %s", "ERROR:  While executing gem %s",
			"Your Ruby version is %s", "%w requires ruby version %s", "[!] %s"): // the last is CocoaPods' too
			return s.AddToolError(n, s.Continuation(n))
		}
		return false
	},
}

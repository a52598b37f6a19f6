package scan

import (
	"encoding/json"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/clean"
)

// unwrapGoJSON replaces an event of go test -json with the line that it carries.
func unwrapGoJSON(c *cleanLine) {
	if !strings.Contains(c.text[:min(len(c.text), 300)], `"Action":`) {
		return
	}
	var event struct{ Package, Test, Output string }
	if json.Unmarshal([]byte(c.text), &event) != nil {
		return
	}
	c.goPackage, c.hidden = event.Package, event.Output == ""
	c.text = clean.Unstamp(clean.Screen([]byte(strings.TrimSuffix(event.Output, "\n"))))
}

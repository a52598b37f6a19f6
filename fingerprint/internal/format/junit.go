package format

import (
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// junitConsole reads the failures that JUnit's console launcher and TestNG list at their end.
var junitConsole = scan.Reader{
	Cues: []string{"Source [", "FAILED: ", "FAILED CONFIG"},
	Read: func(s *scan.View, n int, line string) bool {
		if f, ok := form.Parse(line, "FAILED: %s", "FAILED CONFIGURATION: %s"); ok && isThrown(s.Line(n+1)) {
			end, _ := stack(s, n+1)
			return s.AddTest(f[0], n, end)
		}
		if !form.Match(form.Trim(line), "%wSource [%s]") || !strings.HasPrefix(s.Bare(n+1), "=> ") {
			return false
		}
		name := s.Bare(n - 1)
		if f, ok := form.Parse(form.Trim(line), "MethodSource [className = '%w', methodName = '%s', %s",
			"ClassSource [className = '%w'%s"); ok {
			invocation, _ := form.Parse(name, "%s):[%w] %s")
			if name = f[0]; form.Trim(line)[0] == 'M' {
				name += "." + f[1]
			}
			if invocation[1] != "" {
				name += "[" + invocation[1] + "]"
			}
		}
		// It prints frames without their "at".
		end := s.Until(n, func(next string) bool { return isJUnitItem(next, line) })
		var stack []string
		for i := n + 1; i <= end; i++ {
			switch text := strings.TrimPrefix(s.Bare(i), "=> "); {
			case form.Match(text, "%w(%w:%d)", "%w(Native Method)", "%w(Unknown Source)"):
				stack = append(stack, "\tat "+text)
			case text != "[...]":
				stack = append(stack, text)
			}
		}
		return s.AddTestBlock(name, n-1, end, scan.Join(stack))
	},
}

// isJUnitItem reports whether a line starts what follows the failure whose source is on the other. A message's own lines are not indented.
func isJUnitItem(line, source string) bool {
	return form.Match(line, "Test run finished %s") || form.Indent(line) == form.Indent(source)-2 && form.Match(line, "%s:%s")
}

// junitName writes JUnit 4's "method(pkg.Class)" as reports do.
func junitName(name string) string {
	if f, ok := form.Parse(name, "%w(%w)"); ok && strings.Contains(f[1], ".") && !strings.Contains(f[0], ".") {
		return f[1] + "." + f[0]
	}
	return name
}

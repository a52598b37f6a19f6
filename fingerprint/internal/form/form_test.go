package form

import "testing"

func TestParse(t *testing.T) {
	for _, tt := range []struct {
		line, form string
		want       Fields
		ok         bool
	}{
		{"3 failing", "%d failing", Fields{}, true},
		{"x failing", "%d failing", Fields{}, false},
		{"a: b: 12: c", "%s: %d: %s", Fields{"a: b", "c"}, true},
		{"a (1) b (2)", "%s (%d)", Fields{"a (1) b"}, true},
		{"a b.go: c", "%w.go: %s", Fields{}, false},
		{"ok ", "ok %w", Fields{}, false},
		{"ok", "ok%s", Fields{}, true},
	} {
		if got, ok := Parse(tt.line, tt.form); got != tt.want || ok != tt.ok {
			t.Errorf("Parse(%q, %q) = %q, %t", tt.line, tt.form, got, ok)
		}
	}
}

func TestASetMatchesWhatItsFormsDo(t *testing.T) {
	forms := []string{"ok %s", "%d failing", "%w: error", "%s done", "✓%s", "oh"}
	set := NewSet(forms)
	for line, want := range map[string]bool{
		"ok 1": true, "7 failing": true, "cc: error": true, " done": true, "✓ adds": true, "oh": true,
		"": false, "ok": false, "x failing": false, "a b: error": false, "✔": false,
	} {
		if set.Match(line) != want || Match(line, forms...) != want {
			t.Errorf("%q: want %t", line, want)
		}
	}
}

package sanitize

import "testing"

func TestControlCharacters(t *testing.T) {
	const text = "a\x00b\r\nc\u202ed\te\u2028f\xff"
	for _, c := range []struct{ got, want string }{
		{Text(text), "ab\ncd\te\nf\ufffd"},
		{Line(text), "ab cd e f\ufffd"},
		{Replace(text, '?'), "a?b?\nc?d\te?f\ufffd"},
		{StripColours("\x1b[1;31mred\x1b[0m\x1b[?25h [0m"), "red [0m"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

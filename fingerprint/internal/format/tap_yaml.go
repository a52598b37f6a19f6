package format

import (
	"strconv"
	"strings"

	"github.com/dejabug/dejabug/fingerprint/internal/form"
	"github.com/dejabug/dejabug/fingerprint/internal/scan"
)

// A yamlBlock is the YAML below a verdict in TAP. Only its outermost keys are read, since producers escape little and logs are cut.
type yamlBlock struct {
	s    *scan.View
	keys map[string][2]int // the first and last line of each
}

func readYAMLBlock(s *scan.View, from, to int) yamlBlock {
	block := yamlBlock{s, map[string][2]int{}}
	if from >= to || s.Bare(from) != "---" {
		return block
	}
	depth, key := form.Indent(s.Line(from+1)), ""
	for n := from + 1; n <= to; n++ {
		line := s.Line(n)
		if form.Indent(line) > depth || form.Trim(line) == "" {
			if lines, ok := block.keys[key]; ok {
				block.keys[key] = [2]int{lines[0], n}
			}
		} else if f, ok := form.Parse(form.Trim(line), "%w: %s", "%w:", "%w %s: %s"); ok && !block.has(f[0]) { // a key may be padded
			key, block.keys[f[0]] = f[0], [2]int{n, n}
		} else {
			key = ""
		}
	}
	return block
}

func (b yamlBlock) has(key string) bool {
	_, ok := b.keys[key]
	return ok
}

// value returns a key's text without its quotes, or "".
func (b yamlBlock) value(key string) string {
	lines, ok := b.keys[key]
	if !ok {
		return ""
	}
	_, text, _ := strings.Cut(b.s.Bare(lines[0]), ":")
	text = strings.TrimSpace(text)
	if form.Match(text, "|", "|-", "|+", ">", ">-") || text == "" {
		return strings.TrimSpace(b.s.Text(lines[0]+1, lines[1]))
	}
	if unquoted, err := strconv.Unquote(text); err == nil {
		return unquoted
	}
	if f, ok := form.Parse(text, `'%s'`, `"%s"`, "`%s`"); ok {
		return f[0]
	}
	return text
}

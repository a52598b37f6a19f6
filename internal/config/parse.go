package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"github.com/dejabug/dejabug/internal/charset"
)

const (
	maxFileSize = 4 << 20
	maxDepth    = 32
	// maxEntries bounds a file's keys and list items, and maxKeys the keys of one section.
	maxEntries   = 50_000
	maxKeys      = 1000
	maxDocuments = 10
	// maxValues counts each use of an alias in full, since a few lines of
	// nested aliases can stand for billions of values.
	maxValues = 500_000

	notUTF8 = "this line is not UTF-8, and may be Latin-1 or Windows-1252; save the file as UTF-8"
)

var (
	tooDeep = fmt.Sprintf("values are nested more than %d deep", maxDepth)
	// quotedValue matches what a parser's message may have copied from the file.
	quotedValue = regexp.MustCompile(`\s*("[^"]{4,}"|\S{24,})`)
)

// Text copied from a web page has no-break spaces. A pattern that needs one can write \xa0.
var whitespace = strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n", "\u00a0", " ")

// readText returns a file's text, with "\n" as its only line end.
func readText(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	limited := &io.LimitedReader{R: f, N: maxFileSize + 1}
	data, err := io.ReadAll(charset.NewReader(limited))
	switch before, _, hasNUL := bytes.Cut(data, []byte{0}); {
	case limited.N == 0:
		return "", fmt.Errorf("%s is over the limit of %d MiB", path, maxFileSize>>20)
	case hasNUL:
		at := 1 + bytes.Count(before, []byte("\n"))
		return "", fmt.Errorf("line %d has NUL bytes, as UTF-16 without a byte-order mark does; save the file as UTF-8", at)
	}
	return whitespace.Replace(strings.TrimSuffix(string(data), "\x1a")), err
}

// parse returns the one YAML document in text, without anchors, aliases, tags
// and merge keys. It returns nil if there is none.
func (l *loader) parse(text string) (root ast.Node) {
	tokens := lexer.Tokenize(text)
	if t, why := firstOverLimit(tokens); t != nil {
		l.add(t.Position.Line, "", why)
		return nil
	}
	if !utf8.ValidString(text) { // Such bytes do no harm in a comment.
		for _, t := range tokens {
			if t.Type != token.CommentType && strings.ContainsRune(t.Value, utf8.RuneError) {
				l.add(t.Position.Line, "", notUTF8)
			}
		}
	}
	// Duplicate keys are reported later, along with all else that is wrong.
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		l.addSyntaxError(err, text)
		return nil
	}
	r := resolver{loader: l, anchors: map[string]anchor{}}
	for _, doc := range file.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		switch n := r.resolve(doc.Body, 0); {
		case n.Type() == ast.NullType:
		case root != nil:
			l.add(line(n), "", `a second YAML document starts here; remove the "---" above it`)
		case n.Type() != ast.MappingType:
			l.add(line(n), "", `this is not a config, which holds keys such as "sources:" and "trackers:"`)
		default:
			root = n
		}
	}
	return root
}

// firstOverLimit finds what is too large before the parser sees it, whose cost grows with the square of each of these numbers.
func firstOverLimit(tokens token.Tokens) (_ *token.Token, why string) {
	var brackets, dashes, entries, documents int
	keys := map[int]int{} // of the open sections, by column
	closeBelow := func(column int) { maps.DeleteFunc(keys, func(c, _ int) bool { return c > column }) }
	for i, t := range tokens {
		before := tokens[max(i-1, 0)].Position
		if dashes++; t.Type != token.SequenceEntryType || before.Line != t.Position.Line {
			dashes = 0
		}
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets--
		case token.DocumentHeaderType, token.DocumentEndType:
			documents++
		case token.CollectEntryType, token.MappingKeyType:
			entries++
		case token.SequenceEntryType:
			entries++
			closeBelow(t.Position.Column)
		case token.MappingValueType:
			if entries++; brackets == 0 {
				closeBelow(before.Column)
				keys[before.Column]++
			}
		}
		switch {
		case brackets+dashes+len(keys) > maxDepth:
			return t, tooDeep
		case entries > maxEntries:
			return t, fmt.Sprintf("up to here, the file has more than %d keys and list items", maxEntries)
		case keys[before.Column] > maxKeys:
			return t, fmt.Sprintf("up to here, this section has more than %d keys", maxKeys)
		case documents > maxDocuments:
			return t, `the file holds many YAML documents, and a config is one; remove the lines of "---"`
		}
	}
	return nil, ""
}

// addSyntaxError rewords the library's error, which quotes lines that may hold a secret.
func (l *loader) addSyntaxError(err error, text string) {
	syntax, ok := errors.AsType[yaml.Error](err)
	if !ok || syntax.GetToken() == nil {
		l.add(1, "", "this is not valid YAML")
		return
	}
	at := syntax.GetToken().Position.Line
	fix := `check the indentation here and above, and put 'single quotes' round a value that holds \ or ": " or starts with * @ or {`
	if lines := strings.Split(text, "\n"); at >= 1 && at <= len(lines) && strings.HasPrefix(strings.TrimLeft(lines[at-1], " "), "\t") {
		fix = "indent with spaces, not tabs"
	}
	l.add(at, "", "not valid YAML: "+quotedValue.ReplaceAllString(syntax.GetMessage(), "")+"; "+fix)
}

func line(n ast.Node) int { return n.GetToken().Position.Line }

// textOf returns a scalar as it is written, so that a signature such as 0123e456 is not read as a number.
func textOf(n ast.Node) string {
	if block, ok := n.(*ast.LiteralNode); ok {
		return block.Value.Value
	}
	return n.GetToken().Value
}

// stringNode returns a node for text, on the line of at.
func stringNode(at ast.Node, text string) *ast.StringNode {
	return ast.String(token.String(text, text, at.GetToken().Position))
}

package config

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

const (
	maxFileSize = 4 << 20
	maxDepth    = 32
	// maxValues counts each use of an alias in full, since a few lines of
	// nested aliases can stand for billions of values.
	maxValues = 500_000
)

type shape int

const (
	empty shape = iota
	scalar
	list
	mapping
)

// A node is a YAML value, with its aliases and merges resolved.
type node struct {
	shape shape
	line  int
	// text is a scalar as written, so that a signature such as 0123e456 is not read as a number.
	text string
	// typed is the scalar as YAML reads it.
	typed   any
	items   []*node
	entries []entry
	size    int
}

type entry struct {
	key   string
	line  int
	value *node
}

// toUTF8 undoes what editors and shells do to a text file.
func toUTF8(data []byte) (string, error) {
	var err error
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}), len(data) > 1 && data[0] != 0 && data[1] == 0:
		data, err = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Bytes(data)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}), len(data) > 1 && data[0] == 0 && data[1] != 0:
		data, err = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder().Bytes(data)
	case !utf8.Valid(data):
		data, err = charmap.Windows1252.NewDecoder().Bytes(data)
	}
	if err != nil || bytes.IndexByte(data, 0) >= 0 {
		return "", errors.New("this is not a text file; save the config as UTF-8")
	}
	text := strings.TrimSuffix(string(data), "\x1a")
	// Text copied from a web page has no-break spaces. A pattern that needs one can write \xa0.
	return strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(text), nil
}

// parseTree reads the one YAML document in text.
func parseTree(text string) (*node, *mistake) {
	tokens := lexer.Tokenize(text)
	if bad := tooDeep(tokens); bad != nil {
		return nil, bad
	}
	// Duplicate keys are reported later, along with all else that is wrong.
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return nil, syntaxMistake(err, text)
	}
	root := &node{line: 1}
	b := treeBuilder{anchors: map[string]*node{}}
	for _, doc := range file.Docs {
		if _, directive := doc.Body.(*ast.DirectiveNode); directive || doc.Body == nil {
			continue
		}
		n := b.build(doc.Body, 0)
		switch {
		case b.bad != nil:
			return nil, b.bad
		case n.shape == empty:
		case root.shape != empty:
			return nil, &mistake{line: n.line, text: `a second YAML document starts here; remove the "---" above it`}
		default:
			root = n
		}
	}
	return root, nil
}

// tooDeep refuses nesting before the parser sees it, whose cost grows with the square of the depth.
func tooDeep(tokens token.Tokens) *mistake {
	brackets, dashes := 0, 0
	for _, t := range tokens {
		if t.Type != token.SequenceEntryType {
			dashes = 0
		}
		switch t.Type {
		case token.SequenceEntryType:
			dashes++
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets--
		default:
		}
		if brackets+dashes > maxDepth {
			return depthMistake(t.Position.Line)
		}
	}
	return nil
}

func depthMistake(line int) *mistake {
	return &mistake{line: line, text: fmt.Sprintf("values are nested more than %d deep", maxDepth)}
}

// quotedValue matches what a parser's message may have copied from the file.
var quotedValue = regexp.MustCompile(`\s*("[^"]{4,}"|\S{24,})`)

// syntaxMistake rewords the parser's error, which quotes lines that may hold a secret.
func syntaxMistake(err error, text string) *mistake {
	var syntax yaml.Error
	if !errors.As(err, &syntax) || syntax.GetToken() == nil {
		return &mistake{line: 1, text: "this is not valid YAML"}
	}
	line := syntax.GetToken().Position.Line
	fix := `check the indentation here and above, and put 'single quotes' round a value that holds \ or ": " or starts with * @ or {`
	if lines := strings.Split(text, "\n"); line >= 1 && line <= len(lines) {
		if rest := strings.TrimLeft(lines[line-1], " "); strings.HasPrefix(rest, "\t") {
			fix = "indent with spaces, not tabs"
		}
	}
	return &mistake{line: line, text: "not valid YAML: " + quotedValue.ReplaceAllString(syntax.GetMessage(), "") + "; " + fix}
}

type treeBuilder struct {
	anchors map[string]*node
	bad     *mistake // the first
}

func (b *treeBuilder) fail(line int, text string) {
	if b.bad == nil {
		b.bad = &mistake{line: line, text: text}
	}
}

func (b *treeBuilder) build(from ast.Node, depth int) *node {
	n := &node{size: 1}
	if from == nil || from.GetToken() == nil || b.bad != nil {
		return n
	}
	n.line = from.GetToken().Position.Line
	if depth > maxDepth {
		b.bad = depthMistake(n.line)
		return n
	}
	switch from := from.(type) {
	case *ast.AnchorNode:
		n = b.build(from.Value, depth+1)
		b.anchors[from.Name.GetToken().Value] = n
	case *ast.AliasNode:
		if target, ok := b.anchors[from.Value.GetToken().Value]; ok {
			return target
		}
		b.fail(n.line, `YAML reads a value that starts with * as an alias; put "quotes" round it`)
	case *ast.TagNode:
		if !strings.HasPrefix(from.Start.Value, "!!") {
			b.fail(n.line, `YAML reads a value that starts with ! as a tag; put "quotes" round it`)
		}
		return b.build(from.Value, depth+1)
	case *ast.MappingKeyNode:
		return b.build(from.Value, depth+1)
	case *ast.MappingNode:
		b.fill(n, from.Values, depth)
	case *ast.MappingValueNode:
		b.fill(n, []*ast.MappingValueNode{from}, depth)
	case *ast.SequenceNode:
		n.shape = list
		for _, value := range from.Values {
			item := b.build(value, depth+1)
			n.items = append(n.items, item)
			n.size += item.size
		}
	case *ast.NullNode:
	case *ast.LiteralNode:
		n.shape, n.text, n.typed = scalar, from.Value.Value, from.Value.Value
	case ast.ScalarNode:
		n.shape, n.text, n.typed = scalar, from.GetToken().Value, from.GetValue()
	}
	if n.size > maxValues {
		b.fail(n.line, fmt.Sprintf("this stands for more than %d values", maxValues))
	}
	return n
}

// fill makes n a mapping. Its own keys win over those that "<<" merges in.
func (b *treeBuilder) fill(n *node, pairs []*ast.MappingValueNode, depth int) {
	n.shape = mapping
	var merged []*node
	has := map[string]bool{}
	for _, pair := range pairs {
		key, value := b.build(pair.Key, depth+1), b.build(pair.Value, depth+1)
		n.size += value.size
		switch {
		case !pair.Key.IsMergeKey():
			n.entries = append(n.entries, entry{key.text, key.line, value})
			has[key.text] = true
		case value.shape == list:
			merged = append(merged, value.items...)
		default:
			merged = append(merged, value)
		}
	}
	for _, other := range merged {
		if other.shape != mapping {
			b.fail(other.line, `"<<" merges only keys with their values`)
		}
		for _, e := range other.entries {
			if !has[e.key] {
				n.entries = append(n.entries, e)
				has[e.key] = true
			}
		}
	}
}

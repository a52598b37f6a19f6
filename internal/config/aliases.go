package config

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

// A resolver replaces aliases and merge keys with what they stand for. The library's decoder
// sets no limit on aliases, takes no list after "<<", and lets a merged key replace an earlier one.
type resolver struct {
	*loader
	anchors map[string]anchor
	values  int
}

type anchor struct {
	node   ast.Node
	values int
}

// resolve stops at the first mistake.
func (r *resolver) resolve(n ast.Node, depth int) ast.Node {
	if n == nil || len(r.mistakes) > 0 {
		return ast.Null(token.New("", "", &token.Position{Line: 1}))
	}
	defer func() {
		if r.values > maxValues {
			r.add(line(n), "", fmt.Sprintf("up to here, the file stands for more than %d values", maxValues))
		}
	}()
	if r.values++; depth > maxDepth {
		r.add(line(n), "", tooDeep)
	}
	switch n := n.(type) {
	case *ast.AnchorNode:
		before := r.values
		value := r.resolve(n.Value, depth+1)
		r.anchors[n.Name.GetToken().Value] = anchor{value, r.values - before}
		return value
	case *ast.AliasNode:
		target, ok := r.anchors[n.Value.GetToken().Value]
		if r.values += target.values; !ok {
			r.add(line(n), "", `YAML reads a value that starts with * as an alias; put "quotes" round it`)
		}
		return cmp.Or[ast.Node](target.node, n)
	case *ast.TagNode:
		if !strings.HasPrefix(n.Start.Value, "!!") {
			r.add(line(n), "", `YAML reads a value that starts with ! as a tag; put "quotes" round it`)
		}
		return r.resolve(n.Value, depth+1)
	case *ast.MappingKeyNode:
		return r.resolve(n.Value, depth+1)
	case *ast.MappingNode:
		n.Values = r.resolvePairs(n.Values, depth+1)
	case *ast.SequenceNode:
		for i, item := range n.Values {
			n.Values[i] = r.resolve(item, depth+1)
		}
	}
	return n
}

// resolvePairs returns a mapping's own pairs, then those that "<<" merges in and that it lacks.
func (r *resolver) resolvePairs(pairs []*ast.MappingValueNode, depth int) (resolved []*ast.MappingValueNode) {
	var merged []ast.Node
	has := map[string]bool{}
	for _, pair := range pairs {
		r.values-- // The key does not count.
		key, value := r.resolve(pair.Key, depth), r.resolve(pair.Value, depth)
		if !pair.Key.IsMergeKey() {
			resolved, has[textOf(key)] = append(resolved, ast.MappingValue(pair.Start, stringNode(key, textOf(key)), value)), true
		} else if list, ok := value.(*ast.SequenceNode); ok {
			merged = append(merged, list.Values...)
		} else {
			merged = append(merged, value)
		}
	}
	for _, n := range merged {
		other, ok := n.(*ast.MappingNode)
		if !ok {
			r.add(line(n), "", `"<<" merges only keys with their values`)
			break
		}
		for _, pair := range other.Values {
			if !has[textOf(pair.Key)] {
				resolved, has[textOf(pair.Key)] = append(resolved, pair), true
			}
		}
	}
	return resolved
}

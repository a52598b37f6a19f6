package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A decoder fills Go values from a tree by their yaml tags. Unlike the YAML
// library's, it goes on after a mistake, quotes no value, and remembers the
// line of each key for the checks that follow.
type decoder struct {
	// lines holds the line of each path, such as "sources[0].app.id".
	lines map[string]int
	// spoilt holds the paths whose mistake is already reported.
	spoilt   map[string]bool
	mistakes []mistake
}

func (d *decoder) refuse(path, text string) {
	d.mistakes = append(d.mistakes, mistake{lineOf(d.lines, path), path, text})
	d.spoilt[path] = true
}

// report adds a section's problems, but for those that follow from an earlier mistake.
func (d *decoder) report(section string, problems []problem) {
	for _, p := range problems {
		path := join(section, p.key)
		follows := false
		for above := path; above != ""; above = parent(above) {
			follows = follows || d.spoilt[above]
		}
		if !follows {
			d.mistakes = append(d.mistakes, mistake{lineOf(d.lines, path), path, p.text})
		}
	}
}

// decode leaves v, with its default, alone where n is wrong.
func (d *decoder) decode(n *node, v reflect.Value, path string) {
	switch kind := v.Kind(); {
	case kind == reflect.Interface:
		if n.shape != empty {
			v.Set(reflect.ValueOf(n.plain()))
		}
	case kind == reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		d.decode(n, v.Elem(), path)
	case kind == reflect.Slice:
		d.decodeList(n, v, path)
	case kind == reflect.Map, kind == reflect.Struct && v.Type() != reflect.TypeFor[time.Time]():
		d.decodeMapping(n, v, path)
	case n.shape == empty:
		d.refuse(path, "has no value; give one, or remove the key")
	case n.shape != scalar:
		d.refuse(path, "takes a single value; put 'quotes' round one that starts with [ or {")
	default:
		if err := setScalar(v, n.text); err != nil {
			d.refuse(path, err.Error())
		} else if text := misplacedSecret(path, n.text); text != "" {
			d.refuse(path, text)
		}
	}
}

func (d *decoder) decodeList(n *node, v reflect.Value, path string) {
	items := n.items
	switch {
	case n.shape == scalar && v.Type().Elem().Kind() == reflect.String:
		items = []*node{n}
	case n.shape == scalar, n.shape == mapping:
		d.refuse(path, `must be a list; start each item with "- "`)
		return
	case n.shape == empty:
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		d.lines[index(path, i)] = item.line
		d.decode(item, v.Index(i), index(path, i))
	}
}

func (d *decoder) decodeMapping(n *node, v reflect.Value, path string) {
	if n.shape == scalar || n.shape == list {
		d.refuse(path, `must hold keys, each written as "key: value"`)
		return
	}
	var fields []field
	if v.Kind() == reflect.Struct {
		fields = fieldsOf(v.Type())
	} else if v.IsNil() {
		v.Set(reflect.MakeMap(v.Type()))
	}
	for _, e := range n.entries {
		at := slices.IndexFunc(fields, func(f field) bool { return f.key == e.key })
		if at < 0 && v.Kind() == reflect.Struct {
			text, meant := unknownKey(e.key, fields)
			d.mistakes = append(d.mistakes, mistake{e.line, path, text})
			if meant != "" {
				d.spoilt[join(path, meant)] = true
			}
			continue
		}
		below := join(path, e.key)
		if first, twice := d.lines[below]; twice {
			d.mistakes = append(d.mistakes, mistake{e.line, below, fmt.Sprintf("is already set on line %d; keep one of the two", first)})
			continue
		}
		d.lines[below] = e.line
		if at >= 0 {
			d.decode(e.value, v.FieldByIndex(fields[at].index), below)
			continue
		}
		value := reflect.New(v.Type().Elem()).Elem()
		d.decode(e.value, value, below)
		v.SetMapIndex(reflect.ValueOf(e.key).Convert(v.Type().Key()), value)
	}
}

// plain returns a value whose form only the user knows, such as a Jira custom field's.
func (n *node) plain() any {
	switch n.shape {
	case list:
		items := make([]any, len(n.items))
		for i, item := range n.items {
			items[i] = item.plain()
		}
		return items
	case mapping:
		entries := make(map[string]any, len(n.entries))
		for _, e := range n.entries {
			entries[e.key] = e.value.plain()
		}
		return entries
	default:
		return n.typed
	}
}

func setScalar(v reflect.Value, text string) error {
	switch {
	case v.Type() == reflect.TypeFor[time.Duration]():
		length, err := ParseDuration(text)
		if err != nil {
			return err
		}
		v.SetInt(int64(length))
	case v.Type() == reflect.TypeFor[time.Time]():
		t, err := ParseTime(text)
		if err != nil {
			return err
		}
		v.Set(reflect.ValueOf(t))
	case v.Kind() == reflect.String:
		v.SetString(text)
	case v.Kind() == reflect.Bool:
		word := strings.ToLower(text)
		yes := word == "true" || word == "yes" || word == "on"
		if !yes && word != "false" && word != "no" && word != "off" {
			return errors.New("must be true or false")
		}
		v.SetBool(yes)
	case v.CanInt():
		n, err := strconv.ParseInt(text, 10, v.Type().Bits())
		if err != nil {
			return errors.New("must be a whole number, such as 3")
		}
		v.SetInt(n)
	case v.CanFloat():
		digits, percent := strings.CutSuffix(text, "%")
		n, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
		if err != nil {
			return errors.New("must be a number, such as 0.05 or 5%")
		}
		if percent {
			n /= 100
		}
		v.SetFloat(n)
	default:
		return fmt.Errorf("cannot be read as a %s", v.Type())
	}
	return nil
}

// A field is a struct's field that a key sets.
type field struct {
	key   string
	index []int
}

// fieldsOf lists the tagged fields of t, with those of the structs that it inlines.
func fieldsOf(t reflect.Type) []field {
	var fields []field
	for f := range t.Fields() {
		key, options, _ := strings.Cut(f.Tag.Get("yaml"), ",")
		switch {
		case options == "inline":
			for _, inner := range fieldsOf(f.Type) {
				fields = append(fields, field{inner.key, slices.Concat(f.Index, inner.index)})
			}
		case key != "" && key != "-":
			fields = append(fields, field{key, f.Index})
		}
	}
	return fields
}

func join(path, key string) string {
	if path == "" || key == "" {
		return path + key
	}
	return path + "." + key
}

func index(path string, i int) string { return path + "[" + strconv.Itoa(i) + "]" }

func parent(path string) string { return path[:max(0, strings.LastIndexAny(path, ".["))] }

// lineOf returns the line of path, or of the nearest section above it that the file has.
func lineOf(lines map[string]int, path string) int {
	for ; path != ""; path = parent(path) {
		if line, ok := lines[path]; ok {
			return line
		}
	}
	return 1
}

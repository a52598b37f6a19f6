// Package setting holds what the sections of the config have in common: keys,
// secrets, connections, and the reporting of mistakes. It lets a package define
// and check its own options without importing package config.
package setting

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/dejabug/dejabug/internal/glob"
)

// A Field is a struct field that a key sets.
type Field struct {
	reflect.StructField
	Key string
}

// Fields lists the fields of t that have a yaml tag, with those of the structs that it embeds.
func Fields(t reflect.Type) []Field {
	var fields []Field
	for _, f := range reflect.VisibleFields(t) {
		if key := f.Tag.Get("yaml"); key != "" && !f.Anonymous {
			fields = append(fields, Field{f, key})
		}
	}
	return fields
}

// Join returns the path of a key within a section, such as "state.path".
func Join(section, key string) string { return strings.Trim(section+"."+key, ".") }

// Index returns the path of a list's item, such as "sources[0]".
func Index(list string, i int) string { return fmt.Sprintf("%s[%d]", list, i) }

// A Checker reports the mistakes in one section of the config.
type Checker struct {
	// Dir is the config's folder, and Section the section's path.
	Dir, Section string
	Report       func(path, text string)
}

// In returns the checker for a section within c's.
func (c Checker) In(key string) Checker {
	c.Section = Join(c.Section, key)
	return c
}

// Errorf says what is wrong with a key, and how to fix it. An empty key means the section itself.
func (c Checker) Errorf(key, format string, args ...any) {
	c.Report(Join(c.Section, key), fmt.Sprintf(format, args...))
}

// Require reports a key as missing unless it is given.
func (c Checker) Require(key string, given bool, example string) {
	if !given {
		c.Errorf(key, "is missing; add it, as in %s: %s", key, example)
	}
}

// AllowOnly reports the keys of a struct that have a value, but are not among those that its kind takes.
func (c Checker) AllowOnly(section any, keys, kind string) {
	for _, f := range Fields(reflect.TypeOf(section)) {
		v := reflect.ValueOf(section).FieldByIndex(f.Index)
		empty := v.IsZero() || (v.Kind() == reflect.Slice || v.Kind() == reflect.Map) && v.Len() == 0
		if !empty && !slices.Contains(strings.Fields(keys), f.Key) {
			c.Errorf(f.Key, "a %s does not take %s; remove it", kind, f.Key)
		}
	}
}

// Path resolves a path that the config gives.
func (c Checker) Path(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.Dir, path)
}

// Globs reports each of a key's globs that is malformed.
func (c Checker) Globs(key string, globs []string) {
	for _, pattern := range globs {
		if !glob.Valid(pattern) {
			c.Errorf(key, `%q is not a glob; use * for any text, and put \ before a literal [ or {`, pattern)
		}
	}
}

package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"go/types"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/tools/go/packages"

	"github.com/dejabug/dejabug/internal/terminal"
)

var update = flag.Bool("update", false, "rewrite the golden files, and add what is new to testdata/surface.list")

const module = "github.com/dejabug/dejabug"

// A surface holds one line for each thing that a user's program can depend on.
type surface map[string]bool

func (s surface) add(format string, args ...any) { s[fmt.Sprintf(format, args...)] = true }

func TestNothingPromisedDisappears(t *testing.T) {
	const path = "testdata/surface.list"
	now := surface{}
	now.goNames(t, "bot", "fingerprint", "state", "trackers")
	now.commands(rootCommand(&console{out: terminal.New(os.Stdout), err: terminal.New(os.Stderr)}))
	now.configKeys(t)
	now.routes(t, "server", "command")

	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	promised := surface{}
	for line := range strings.Lines(string(data)) {
		line = strings.TrimSpace(line)
		if promised[line] = true; !now[line] {
			t.Errorf("gone or changed: %s", line)
		}
	}
	for line := range now {
		if !promised[line] && !*update {
			t.Errorf("new, so run this test with -update if it is meant to last: %s", line)
		}
	}
	if *update {
		maps.Copy(promised, now)
		if err := os.WriteFile(path, []byte(strings.Join(slices.Sorted(maps.Keys(promised)), "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func (s surface) goNames(t *testing.T, names ...string) {
	t.Helper()
	for i, name := range names {
		names[i] = module + "/" + name
	}
	loaded, err := packages.Load(&packages.Config{Context: t.Context(), Mode: packages.NeedName | packages.NeedTypes}, names...)
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("load the packages: %v", err)
	}
	for _, p := range loaded {
		for _, name := range p.Types.Scope().Names() {
			switch object := p.Types.Scope().Lookup(name); {
			case !object.Exported():
			case reflect.TypeOf(object) == reflect.TypeFor[*types.Const]():
				s.add("go %s.%s const %s", p.Name, name, object.(*types.Const).Val())
			default:
				s.add("go %s.%s %s", p.Name, name, s.describe(object.Type()))
			}
		}
	}
}

// describe names a type without the names of parameters, which callers do not
// see. It also lists the fields and methods of each type of ours that it meets.
func (s surface) describe(t types.Type) string {
	list := func(tuple *types.Tuple) string {
		var all []string
		for v := range tuple.Variables() {
			all = append(all, s.describe(v.Type()))
		}
		return "(" + strings.Join(all, ", ") + ")"
	}
	switch t := types.Unalias(t).(type) {
	case *types.Signature:
		return "func" + list(t.Params()) + " " + list(t.Results())
	case *types.Pointer:
		return "*" + s.describe(t.Elem())
	case *types.Slice:
		return "[]" + s.describe(t.Elem())
	case *types.Map:
		return "map[" + s.describe(t.Key()) + "]" + s.describe(t.Elem())
	case *types.Named:
		name := types.TypeString(t, (*types.Package).Name)
		if p := t.Obj().Pkg(); p != nil && strings.HasPrefix(p.Path(), module) && !s["go type "+name] {
			s.add("go type %s", name)
			s.members(name, t)
		}
		return name
	}
	return t.String()
}

func (s surface) members(name string, t *types.Named) {
	for method := range t.Methods() {
		if method.Exported() {
			s.add("go %s.%s %s", name, method.Name(), s.describe(method.Type()))
		}
	}
	fields, ok := t.Underlying().(*types.Struct)
	for i := 0; ok && i < fields.NumFields(); i++ {
		if field := fields.Field(i); field.Exported() {
			s.add("go %s.%s %s", name, field.Name(), s.describe(field.Type()))
			if key, _, _ := strings.Cut(reflect.StructTag(fields.Tag(i)).Get("json"), ","); key != "" && key != "-" {
				s.add("json %s.%s", name, key)
			}
		}
	}
}

func (s surface) commands(cmd *cobra.Command) {
	s.add("command %s", cmd.CommandPath())
	for _, flags := range []*pflag.FlagSet{cmd.LocalFlags(), cmd.InheritedFlags()} {
		flags.VisitAll(func(f *pflag.Flag) {
			s.add("flag %s --%s", cmd.CommandPath(), f.Name)
			if f.Shorthand != "" {
				s.add("flag %s -%s", cmd.CommandPath(), f.Shorthand)
			}
		})
	}
	for _, sub := range cmd.Commands() {
		s.commands(sub)
	}
}

// configKeys reads the JSON Schema, which another test holds to the config's types.
func (s surface) configKeys(t *testing.T) {
	t.Helper()
	type schema struct {
		Ref        string             `json:"$ref"`
		Defs       map[string]*schema `json:"$defs"`
		Properties map[string]*schema `json:"properties"`
		Items      *schema            `json:"items"`
	}
	var root schema
	data, err := os.ReadFile("../../config.schema.json")
	if err == nil {
		err = json.Unmarshal(data, &root)
	}
	if err != nil {
		t.Fatal(err)
	}
	var walk func(path string, node *schema)
	walk = func(path string, node *schema) {
		if node == nil {
			return
		}
		walk(path, root.Defs[strings.TrimPrefix(node.Ref, "#/$defs/")])
		walk(path+"[]", node.Items)
		for key, child := range node.Properties {
			s.add("config %s", strings.TrimPrefix(path+"."+key, "."))
			walk(path+"."+key, child)
		}
	}
	walk("", &root)
}

// routes reads the patterns out of the packages that register them, since a ServeMux does not list its own.
func (s surface) routes(t *testing.T, folders ...string) {
	t.Helper()
	pattern := regexp.MustCompile(`"((?:GET|POST|PUT|DELETE) /[^"]*)"`)
	for _, folder := range folders {
		files, err := filepath.Glob(filepath.Join("../../internal", folder, "*.go"))
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
			source, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			for _, match := range pattern.FindAllSubmatch(source, -1) {
				s.add("route %s", match[1])
			}
		}
	}
}

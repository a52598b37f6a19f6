package config_test

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dejabug/dejabug/internal/config"
)

// meaning returns all that a config says, as text.
func meaning(t *testing.T, c *config.Config) string {
	t.Helper()
	data, err := json.MarshalIndent([]any{c, c.Policy(), c.Rules()}, "", " ")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestUnusualYAML(t *testing.T) {
	const (
		files = "trackers: [{type: local}]\n"
		jira  = "sources: [{type: dir, path: a}]\ntrackers: [{type: jira, project: CI, url: 'https://j.example.com', token_env: T, "
	)
	for name, texts := range map[string][2]string{
		"own key before a merge": {
			minimal + "routes: [&a {name: a, job: x}, {name: b, <<: *a}]", minimal + "routes: [{name: a, job: x}, {name: b, job: x}]",
		},
		"the first of several merges wins": {
			minimal + "routes: [&a {name: a, job: x}, &b {name: b, job: y, infra: true}, {<<: [*a, *b], name: c}]",
			minimal + "routes: [{name: a, job: x}, {name: b, job: y, infra: true}, {name: c, job: x, infra: true}]",
		},
		"merge without an alias": {minimal + "policy: {<<: {threshold: 9}}", minimal + "policy: {threshold: 9}"},
		"anchor defined again": {
			minimal + "rules: {mask: [&p a, *p, &p b, *p]}", minimal + "rules: {mask: [a, a, b, b]}",
		},
		"one alias as three types": {
			minimal + "policy: {threshold: &n 010, infra_label: *n}\nrules: {mask: *n}",
			minimal + "policy: {threshold: 10, infra_label: '010'}\nrules: {mask: ['010']}",
		},
		"aliased file is resolved once": {
			files + "sources: [&s {type: gitlab, project: a/b, token_file: t}, {<<: *s, name: b}]",
			files + "sources: [{type: gitlab, project: a/b, token_file: t}, {type: gitlab, project: a/b, token_file: t, name: b}]",
		},
		"null sections": {minimal + "policy:\nroutes: ~\nrules: {mask: null}\nserver:\ncommands: {slack: }", minimal},
		"numbers and booleans as text": {
			minimal + "rules: {mask: [0123e456, 0x1F, 1.10, 1_000, True, .inf, 2026-01-02, 99999999999999999999]}",
			minimal + "rules: {mask: ['0123e456', '0x1F', '1.10', '1_000', 'True', '.inf', '2026-01-02', '99999999999999999999']}",
		},
		"text as numbers and booleans": {
			minimal + "policy: {threshold: '+4', min_rate: '1e-7', adopt: 'OFF', settle: '1.5s'}",
			minimal + "policy: {threshold: 4, min_rate: 0.0000001, adopt: false, settle: 1500ms}",
		},
		"tags":           {minimal + "policy: !!map {infra_label: !!str 007, max_open: !!int 8}", minimal + "policy: {infra_label: '007', max_open: 8}"},
		"block scalars":  {minimal + "rules:\n  mask: >-\n    a\n    b\n  ignore: |\n    c\n", minimal + `rules: {mask: [a b], ignore: ["c\n"]}`},
		"explicit key":   {minimal + "? instance\n: x\n'schedule': '@daily'", minimal + "instance: x\nschedule: '@daily'"},
		"tab after key":  {minimal + "instance:\tx\t# why", minimal + "instance: x"},
		"empty document": {"%YAML 1.2\n---\n" + minimal + "---\n", minimal},
		"JSON":           {`{"sources": [{"name": "logs", "type": "dir", "path": "logs"}], "trackers": [{"name": "files", "type": "local"}]}`, minimal},
		"empty key of another type": {
			files + "sources: [{type: dir, path: a, repo: '', concurrency: 0, requests_per_second: 0}]", files + "sources: [{type: dir, path: a}]",
		},
		"Jira fields keep their types": {
			jira + "fields: {a: &v {x: [0x10, 1.50, True, ~]}, 7: {<<: *v}, b: }}]",
			jira + `fields: {a: {x: [16, 1.5, true, null]}, "7": {x: [16, 1.5, true, null]}, b: null}}]`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			if diff := cmp.Diff(meaning(t, mustLoad(t, dir, texts[1])), meaning(t, mustLoad(t, dir, texts[0]))); diff != "" {
				t.Errorf("(-plain +unusual):\n%s", diff)
			}
		})
	}
}

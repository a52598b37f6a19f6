package config_test

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestSlackMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"{signing_secret_env: S}": "commands.slack: needs users",
		"{users: [U1]}":           "commands.slack: needs signing_secret_env",
		"{signing_secret_env: S, signing_secret_file: s, users: [U1]}":     "keep one",
		"{signing_secret_env: 8f14-e45f, users: [U1]}":                     "signing_secret_env: takes the name of an environment variable",
		"{signing_secret_env: S, users: [U1, alice]}":                      "commands.slack.users[1]: must be a member ID",
		"{signing_secret_env: S, users: [U1], url: \"hooks.example.com\"}": "commands.slack.url: must be a web address",
	} {
		if _, err := loadIn(t, t.TempDir(), minimal+"commands: {slack: "+text+"}\n"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestOnlyServeNeedsSlacksSecret(t *testing.T) {
	dir := t.TempDir()
	c := mustLoad(t, dir, minimal+"commands: {slack: {signing_secret_file: slack, users: [U1]}}\n")
	if err := c.CheckSecrets(); err != nil {
		t.Errorf("a cycle needs it: %v", err)
	}
	if err := c.CheckAllSecrets(); err == nil || !strings.Contains(err.Error(), filepath.Join(dir, "slack")) {
		t.Errorf("got %v, want the missing file named", err)
	}
}

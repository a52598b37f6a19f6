// Package config reads dejabug's YAML config, strictly.
//
// [Load] reports every mistake at once, each with its line and its fix, and
// never quotes a value that may be a secret. A key is a struct field with a
// yaml tag. Each section has a check method, which fills in defaults, resolves
// relative paths against the config's folder and returns the problems.
package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/robfig/cron/v3"
)

// A Config is a checked config, with its defaults filled in.
type Config struct {
	// Schedule says when serve starts a cycle: a cron line, in UTC unless it starts with CRON_TZ=.
	Schedule string `yaml:"schedule"`
	// Instance is part of each marker, so that two bots can share a tracker.
	Instance string `yaml:"instance"`
	// State says where the database is.
	State State `yaml:"state"`
	// Sources are the CI systems and folders that runs come from.
	Sources []Source `yaml:"sources"`
	// Trackers take the issues. The first takes every bug that no route claims.
	Trackers []Tracker `yaml:"trackers"`
	// Server sets up the web server of serve.
	Server Server `yaml:"server"`
	// Commands sets up the slash commands.
	Commands Commands `yaml:"commands"`

	judgement `yaml:",inline"`

	file  string
	lines map[string]int
	cron  cron.Schedule
}

// Load reads and checks the config at path. It reads no secret: see
// [Config.CheckSecrets]. Its error is an [*Error].
func Load(path string) (*Config, error) { return load(path, true) }

// LoadPartial is [Load] for a command that uses neither sources nor trackers,
// so that a file with nothing but rules will do.
func LoadPartial(path string) (*Config, error) { return load(path, false) }

func load(path string, whole bool) (*Config, error) {
	text, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New(`no such file; "dejabug init" writes a starter config, and --config names another`)
	}
	if err != nil {
		return nil, newError(path, mistake{text: err.Error()})
	}
	root, bad := parseTree(text)
	if bad != nil {
		return nil, newError(path, *bad)
	}
	if root.shape == scalar || root.shape == list {
		return nil, newError(path, mistake{line: root.line, text: `this is not a config, which holds keys such as "sources:" and "trackers:"`})
	}

	c := &Config{Schedule: "*/15 * * * *", Instance: "default", file: path, lines: map[string]int{}}
	c.judgement.Policy = defaultPolicy()
	d := &decoder{lines: c.lines, spoilt: map[string]bool{}}
	d.decode(root, reflect.ValueOf(c).Elem(), "")
	if whole {
		d.report("", c.checkWhole())
	}
	c.check(d, filepath.Dir(path))
	if err := newError(path, d.mistakes...); err != nil {
		return nil, err
	}
	return c, nil
}

func readText(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if err != nil {
		return "", err
	}
	if len(data) > maxFileSize {
		return "", fmt.Errorf("%s is over the limit of %d MiB", path, maxFileSize>>20)
	}
	return toUTF8(data)
}

func (c *Config) checkWhole() []problem {
	var problems []problem
	if len(c.Sources) == 0 {
		problems = append(problems, problem{"sources", "needs at least one source, such as - {name: logs, type: dir, path: logs}"})
	}
	if len(c.Trackers) == 0 {
		problems = append(problems, problem{"trackers", "needs at least one tracker, such as - {name: files, type: local, path: issues}"})
	}
	return problems
}

// instanceName is what fits in a Jira label and in an HTML comment.
var instanceName = regexp.MustCompile(`^[A-Za-z0-9][\w.-]*$`)

func (c *Config) check(d *decoder, dir string) {
	var err error
	if c.cron, err = parseSchedule(c.Schedule); err != nil {
		d.report("schedule", []problem{{text: err.Error()}})
	}
	if len(c.Instance) > 40 || !instanceName.MatchString(c.Instance) || strings.Contains(c.Instance, "--") {
		d.report("instance", []problem{{text: `must be a name of up to 40 letters, digits and single "-", "_" or ".", such as team-a`}})
	}
	d.report("state", c.State.check(dir, c.judgement.Policy.Window, c.lines["state.retention"] > 0))
	d.report("server", c.Server.check(dir))
	d.report("commands", c.Commands.check(dir))

	var sources, trackers []string
	for i := range c.Sources {
		d.report(index("sources", i), c.Sources[i].check(dir))
		d.report(index("sources", i), checkUnique(c.Sources[i].Name, sources))
		sources = append(sources, c.Sources[i].Name)
	}
	for i := range c.Trackers {
		d.report(index("trackers", i), c.Trackers[i].check(dir))
		d.report(index("trackers", i), checkUnique(c.Trackers[i].Name, trackers))
		trackers = append(trackers, c.Trackers[i].Name)
	}
	c.judgement.check(d, dir, sources, trackers)
}

func checkUnique(name string, earlier []string) []problem {
	if name != "" && slices.Contains(earlier, name) {
		return []problem{{"name", "an earlier entry has the same name; give each its own"}}
	}
	return nil
}

// sectionWith says where a key belongs that stands in the wrong section, or returns "".
func sectionWith(key string) string {
	has := func(t reflect.Type) bool {
		return slices.ContainsFunc(fieldsOf(t), func(f field) bool { return f.key == key })
	}
	top := reflect.TypeFor[Config]()
	if has(top) {
		return "at the top level"
	}
	for _, f := range fieldsOf(top) {
		if t := top.FieldByIndex(f.index).Type; t.Kind() == reflect.Struct && has(t) && key != "path" && key != "jobs" {
			return fmt.Sprintf("under %q", f.key+":")
		}
	}
	return ""
}

// fromDir resolves a path that the config gives.
func fromDir(dir, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// Cron returns the parsed Schedule.
func (c *Config) Cron() cron.Schedule { return c.cron }

// A placedSecret is a secret with the section that names it.
type placedSecret struct {
	Secret
	section string
}

func (c *Config) placedSecrets() []placedSecret {
	var placed []placedSecret
	add := func(section string, secrets ...Secret) {
		for _, s := range secrets {
			if s.Given() {
				placed = append(placed, placedSecret{s, section})
			}
		}
	}
	add("state", c.State.URL())
	for i := range c.Sources {
		add(index("sources", i), c.Sources[i].Secrets()...)
	}
	for i := range c.Trackers {
		add(index("trackers", i), c.Trackers[i].Secrets()...)
		add(index("trackers", i), c.Trackers[i].WebhookSecret())
	}
	add("server", c.Server.Secrets()...)
	add("commands", c.Commands.Slack.SigningSecret())
	return placed
}

// Secrets returns every secret that the config names, so that each can be redacted.
func (c *Config) Secrets() []Secret {
	var secrets []Secret
	for _, p := range c.placedSecrets() {
		secrets = append(secrets, p.Secret)
	}
	return secrets
}

// CheckSecrets returns an [*Error] if a secret that a cycle needs cannot be read.
func (c *Config) CheckSecrets() error { return c.checkSecrets(false) }

// CheckAllSecrets is [Config.CheckSecrets] for the secrets of the server and its webhooks too.
func (c *Config) CheckAllSecrets() error { return c.checkSecrets(true) }

func (c *Config) checkSecrets(serving bool) error {
	var mistakes []mistake
	for _, p := range c.placedSecrets() {
		if !serving && (p.section == "server" || p.section == "commands" || p.Key == "webhook_secret") {
			continue
		}
		if _, err := p.Read(); err != nil {
			mistakes = append(mistakes, mistake{c.lineOfSecret(p), p.section, err.Error()})
		}
	}
	return newError(c.file, mistakes...)
}

func (c *Config) lineOfSecret(p placedSecret) int {
	line := 0
	for path, at := range c.lines {
		named := strings.HasSuffix(path, "."+p.Key+"_env") || strings.HasSuffix(path, "."+p.Key+"_file")
		if named && strings.HasPrefix(path, p.section+".") && (line == 0 || at < line) {
			line = at
		}
	}
	if line == 0 {
		return lineOf(c.lines, p.section)
	}
	return line
}

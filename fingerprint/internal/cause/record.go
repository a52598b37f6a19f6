package cause

import (
	"cmp"
	"encoding/json"
	"strings"
	"unicode"

	"github.com/dejabug/dejabug/internal/dfa"
)

// A record is what a structured logger says in one line, under the keys that the common loggers use.
type record struct {
	Level, Lvl, Severity, Levelname field
	LogLevel                        field `json:"log.level"`
	AtLevel                         field `json:"@level"`
	Msg, Message, Event             field
	AtMessage                       field `json:"@message"`
	Err, Error, Exception           field
	ErrorMessage                    field `json:"error.message"`
	ExcInfo                         field `json:"exc_info"`
	Fields                          *record
}

// A field is a record's value as text. Of an error that is an object, it is the message.
type field string

func (f *field) UnmarshalJSON(data []byte) error {
	var object struct{ Message string }
	switch data[0] {
	case '"':
		return json.Unmarshal(data, (*string)(f))
	case '{':
		_ = json.Unmarshal(data, &object) // one of another shape has no message
		*f = field(object.Message)
	default:
		*f = pinoLevels[string(data)]
	}
	return nil
}

// pinoLevels names the levels that pino and Bunyan give as numbers.
var pinoLevels = map[string]field{"10": "trace", "20": "debug", "30": "info", "40": "warn", "50": "error", "60": "fatal"}

// text returns the record's message and its error.
func (r *record) text() string {
	if r == nil {
		return ""
	}
	message := string(cmp.Or(r.Msg, r.Message, r.AtMessage, r.Event))
	err := strings.TrimSpace(string(cmp.Or(r.Err, r.Error, r.ErrorMessage, r.Exception, r.ExcInfo)))
	// Python's traceback ends with its exception, and other stacks start with theirs.
	if lines := strings.Split(err, "\n"); strings.HasPrefix(err, "Traceback ") {
		err = lines[len(lines)-1]
	} else if strings.Contains(err, "\n\tat ") || strings.Contains(err, "\n    at ") {
		err = lines[0]
	}
	if strings.Contains(message, err) {
		err = ""
	}
	return cmp.Or(strings.Trim(message+": "+err, ": "), r.Fields.text())
}

var (
	// klog quotes a structured record's message, and gives it no key.
	klogRecord  = dfa.MustCompile(`^("(?:[^"\\]|\\.)*") \w+=`)
	logfmtField = dfa.MustCompile(`(?:^|\s)(level|lvl|msg|err|error)=("(?:[^"\\]|\\.)*"|\S+)`)
	// zapRecord matches what follows the level in zap's console format: the logger, the caller, the message and the fields.
	zapRecord = dfa.MustCompile(`^(?:\S+\t){0,2}([^\t]+)\t(\{".*\})$`)
)

// parseRecord turns a logfmt or JSON record into its message and error.
func (l *Line) parseRecord() {
	if !strings.Contains(l.Text, "=") && !strings.Contains(l.Text, `{"`) {
		return
	}
	var r record
	switch {
	case strings.HasPrefix(l.Text, `{"`):
		_ = json.Unmarshal([]byte(l.Text), &r) // a line that was cut short stays as it is
	case l.level != levelNone && strings.Contains(l.Text, "\t{\""):
		if m := zapRecord.FindStringSubmatch(l.Text); m != nil && json.Unmarshal([]byte(m[2]), &r) == nil {
			r.Msg = field(m[1])
			l.Text = r.text()
		}
		return
	case l.level != levelNone && klogRecord.MatchString(l.Text):
		if m := logfmtField.FindStringSubmatch(l.Text); m != nil && m[1] == "err" {
			l.Text = unquote(klogRecord.FindStringSubmatch(l.Text)[1]) + ": " + unquote(m[2])
		}
		return
	case strings.Contains(l.Text, "msg=") && (strings.Contains(l.Text, "level=") || strings.Contains(l.Text, "lvl=")),
		strings.HasPrefix(l.Text, "level=") || strings.Contains(l.Text, " level=") && strings.Contains(l.Text, " err="):
		r = parseLogfmt(l.Text)
	}
	name, text := cmp.Or(r.Level, r.Lvl, r.Severity, r.Levelname, r.LogLevel, r.AtLevel), r.text()
	if name != "" && text != "" {
		words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || unicode.IsControl(r) })
		l.level, l.Text = levelOf(string(name)), strings.Join(words, " ")
	}
}

func parseLogfmt(text string) record {
	var r record
	fields := map[string]*field{"level": &r.Level, "lvl": &r.Lvl, "msg": &r.Msg, "err": &r.Err, "error": &r.Error}
	for _, m := range logfmtField.FindAllStringSubmatchIndex(text, -1) {
		key, value := text[m[2]:m[3]], text[m[4]:m[5]]
		if value[0] == '"' {
			value = unquote(value)
		} else if key == "msg" && !strings.Contains(text[m[5]:], "=") {
			value = text[m[4]:] // some loggers leave the quotes off
		}
		*fields[key] = field(value)
	}
	return r
}

func unquote(value string) string {
	return strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(value, `"`), `"`), `\"`, `"`)
}

package redact

import (
	"slices"
	"strings"
)

// A program says which of a client's arguments are secrets, besides those of flags with a telling name.
type program struct {
	// flags are the letters of the flags that take a secret, and logins of those that take "user:secret".
	flags, logins string
	// glued is set where the secret must touch its flag.
	glued bool
	// positional is set where a secret is one of the plain arguments.
	positional bool
}

var programs = func() map[string]program {
	byName := map[string]program{}
	for names, p := range map[string]program{
		"curl":                        {logins: "uUE", flags: "b"},
		"http https xh":               {logins: "a"},
		"smbclient rpcclient lftp":    {logins: "Uu"},
		"redis-cli valkey-cli":        {flags: "a"},
		"sqlcmd bcp isql osql":        {flags: "P"},
		"zip unzip ipmitool":          {flags: "P"},
		"mosquitto_pub mosquitto_sub": {flags: "P"},
		"ssh-keygen":                  {flags: "NP"},
		"openssl nuget":               {flags: "k"},
		"codecov":                     {flags: "t"},
		"security":                    {flags: "pPkw"},
		"login":                       {flags: "p"},
		"sshpass twine signtool cqlsh mongo mongosh mongodump mongorestore": {flags: "p"},
		"ldapsearch ldapadd ldapmodify ldapdelete ldapwhoami ldappasswd":    {flags: "w"},
		"mysql mysqldump mysqladmin mysqlimport mysqlcheck mysqlshow":       {flags: "p", glued: true},
		"mysqlpump mysqlsh mariadb mariadb-dump mariadb-admin":              {flags: "p", glued: true},
		"7z 7za rar unrar": {flags: "p", glued: true},
		"htpasswd add_user change_password ConvertTo-SecureString mc": {positional: true},
	} {
		for name := range strings.FieldsSeq(names) {
			byName[name] = p
		}
	}
	return byName
}()

// programLengths has, for each first letter, a bit for the length of each name in programs. It spares most look-ups.
var programLengths = func() (lengths [256]uint32) {
	for name := range programs {
		lengths[name[0]] |= 1 << len(name)
	}
	return lengths
}()

func programNamed(name string) (p program, ok bool) {
	if name = strings.TrimSuffix(name, ".exe"); programLengths[name[0]]>>len(name)&1 != 0 {
		p, ok = programs[name]
	}
	return p, ok
}

// A command is what is known of the command line that is being read.
type command struct {
	program
	// hasUser is set after a flag for a user, which makes -p likelier a password than a port or a project.
	hasUser bool
}

// follow ends the command if the text between two words does.
func (c *command) follow(between string) {
	if between == " " || *c == (command{}) {
		return
	}
	if i := strings.IndexAny(between, "\r\n"); i >= 0 {
		if !strings.ContainsAny(between[:i], `\,[`) && !strings.Contains(between[i:], "- ") {
			*c = command{}
		}
	} else if strings.Contains(between, "&&") || strings.Contains(between, "| ") || strings.Contains(between, "; ") {
		*c = command{}
	}
}

// isFlag reports whether the word at text[start:] follows the dashes that begin an argument.
func isFlag(text string, start int) bool {
	dashes := start
	for dashes > start-2 && byteAt(text, dashes-1) == '-' {
		dashes--
	}
	c := byteAt(text, dashes-1)
	return dashes < start && !isAlnum(c) && c != '-'
}

// nextArgument returns where the argument starts that follows the one ending at text[end],
// on a command line or in a list of any language. If there is none, it returns end.
func nextArgument(text string, end int) int {
	text = text[:min(len(text), end+reach)]
	at := past(text, past(text, end, `"'`), ", \t")
	if next := past(text, at, "\\\r"); byteAt(text, next) == '\n' {
		item := past(text, next+1, " \t")
		switch {
		case strings.HasPrefix(text[item:], "- "):
			return item + len("- ")
		case strings.ContainsAny(text[end:next], `\,`):
			return item
		}
		return end
	}
	if !strings.ContainsAny(text[end:at], ", \t") {
		return end
	}
	return at
}

// commandWord follows a command line through the word text[start:end].
func (f *finder) commandWord(start, end int) {
	text := f.text
	name := text[start:end]
	switch {
	case isFlag(text, start) || byteAt(text, start-1) == '/' && byteAt(text, start-2) == ' ' && len(name) == 1:
		f.flag(start, end)
	case name == "echo" || name == "printf":
		f.piped(start, end)
	case byteAt(text, end) != ' ' && !isQuote(byteAt(text, end)) && byteAt(text, end) != ',' && byteAt(text, end) != '\n':
	default:
		// A later name is likelier a host or a user than another program.
		if p, ok := programNamed(name); ok && (f.command.program == program{} || f.command.flags == "p") {
			f.command.program = p
		}
	}
	if strings.HasPrefix(text[end:], " <<<") && readsSecret(before(text, end)) {
		f.take(past(text, end, " <"), code)
	}
	if f.command.positional {
		if at := nextArgument(text, end); at > end && byteAt(text, at) != '-' {
			f.take(at, mixed)
		}
	}
}

// flag finds the secret of the flag text[start:end], which may be bundled with others or glued to its value.
func (f *finder) flag(start, end int) {
	text, c := f.text, &f.command
	name, next := text[start:end], nextArgument(text, end)
	if byteAt(text, end) == '=' || byteAt(text, end) == ':' && text[start-1] == '/' {
		next = end + 1
	}
	hasNext := next > end && byteAt(text, past(text, next, `"'`)) != '-'
	// Any flag's random value is likelier a secret than not, unless the flag says what else it is.
	if v := valueAt(text, next, reach); hasNext && v.end-v.start >= 12 && !strings.ContainsAny(text[v.start:v.end], "./: ") &&
		!describing[lastWord(name)] {
		f.take(next, random)
	}
	if byteAt(text, start-2) == '-' {
		if hasNext && strings.HasSuffix(name, "creds") {
			f.login(next, code, numbered)
		}
		c.hasUser = c.hasUser || strings.HasPrefix(name, "user")
		if hasNext && (strings.HasSuffix(name, "user") || name == "cert" && c.logins != "") {
			f.login(next, either(c.logins != "", code, numbered), numbered)
		}
		return
	}
	c.hasUser = c.hasUser || name[0]|0x20 == 'u'
	switch login := strings.IndexAny(name, c.logins); {
	case login == len(name)-1 && hasNext:
		f.login(next, code, numbered)
	case login >= 0 && byteAt(text, end) != ' ':
		f.login(start+login+1, code, numbered)
	case strings.IndexByte(c.flags, name[0]) >= 0 && (len(name) > 1 || next == end):
		// Other flags start with that letter too: -keyout, -p3306:3306.
		if _, telling := labelAt(text, start, end); !telling || hasDigit(name) || c.glued {
			f.take(start+1, either(c.glued, word, numbered))
		}
	case !hasNext || len(name) > 1:
	case strings.Contains(c.flags, name) && !c.glued:
		f.take(next, either(name == "b" || name == "k", numbered, code))
	case name == "u":
		f.login(next, numbered, mixed)
	case c.hasUser && (name == "p" || name == "P"):
		f.take(next, mixed)
	}
}

// login finds the secret in the "user:secret" at text[at:]. An API key may stand in the user's place.
func (f *finder) login(at int, least, leastUser class) {
	v := valueAt(f.text, at, reach)
	if byteAt(f.text, v.end) == ':' {
		v.end++
	}
	i := strings.IndexAny(f.text[v.start:v.end], ":%,")
	if i < 0 {
		return
	}
	user, secret := span{v.start, v.start + i}, span{v.start + i + 1, v.end}
	if classOf(f.text[user.start:user.end]) >= either(secret.start == secret.end, leastUser, max(leastUser, hexadecimal)) {
		f.add(user)
	}
	if isQuote(byteAt(f.text, secret.start)) && !v.quoted || v.end-at > reach/2 {
		f.take(secret.start, least)
	} else if classOf(f.text[secret.start:secret.end]) >= least {
		f.add(secret)
	}
}

// readsSecret reports whether a command line takes a secret on its standard input.
func readsSecret(line string) bool {
	cues := []string{"-stdin", "--with-token", "-fd 0", " login ", "sudo -S", "passwd", "kinit ", "secret create", "secret set"}
	line += " "
	return slices.ContainsFunc(cues, func(cue string) bool { return strings.Contains(line, cue) })
}

// piped finds what the echo at text[start:end] sends to a program that reads a secret.
func (f *finder) piped(start, end int) {
	text := f.text
	arguments, reader, isPiped := strings.Cut(after(text, end), "|")
	least := code
	// A shell's trace has a line for each command of a pipe, in any order.
	if ahead := before(text, start); !isPiped && strings.HasSuffix(ahead, "+ ") {
		next := min(len(text), past(text, end+len(arguments), "\r")+1)
		reader, least = before(text, max(0, start-len(ahead)-1))+after(text, next), numbered
	}
	if !readsSecret(reader) {
		return
	}
	for at := past(text, end, " "); at < end+len(arguments); {
		if text[at] != '-' && !strings.HasPrefix(strings.TrimLeft(text[at:], `"'`), "%s") {
			f.take(at, least)
		}
		next := valueAt(text, at, reach).next
		if next == at {
			return
		}
		at = past(text, next, " ")
	}
}

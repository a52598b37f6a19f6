package config

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// maxMistakes keeps the answer short when the file is no config at all.
const maxMistakes = 30

// An Error lists all that is wrong with a config: one mistake a line, with its place and its fix.
type Error struct {
	file     string
	mistakes []mistake
}

// A mistake is a problem at its place in the file. Its line is 0 if it concerns the whole file.
type mistake struct {
	line       int
	path, text string
}

func newError(file string, mistakes ...mistake) error {
	if len(mistakes) == 0 {
		return nil
	}
	slices.SortStableFunc(mistakes, func(a, b mistake) int { return cmp.Compare(a.line, b.line) })
	return &Error{file, mistakes}
}

func (e *Error) Error() string {
	var lines []string
	for i, m := range e.mistakes {
		if i == maxMistakes {
			lines = append(lines, fmt.Sprintf("%s: and %d more", e.file, len(e.mistakes)-i))
			break
		}
		place := e.file
		if m.line > 0 {
			place = fmt.Sprintf("%s:%d", e.file, m.line)
		}
		if m.path != "" {
			place += ": " + m.path
		}
		lines = append(lines, place+": "+m.text)
	}
	return strings.Join(lines, "\n")
}

var words = regexp.MustCompile(`^[A-Za-z_. -]+\d?$`)

// wordLike reports whether a key is safe to quote back. A slip such as {token:VALUE} makes a key of a secret.
func wordLike(key string) bool { return len(key) < 24 && words.MatchString(key) }

// unknownKey explains a key that none of fields has, and returns the key that was meant, if that is clear.
func unknownKey(key string, fields []field) (text, meant string) {
	keys := make([]string, len(fields))
	for i, f := range fields {
		keys[i] = f.key
	}
	word, _, glued := strings.Cut(key, ":")
	secret := word
	if word == "password" || word == "api_token" || word == "api_key" {
		secret = "token"
	}
	switch {
	case slices.Contains(keys, secret+"_env"):
		return fmt.Sprintf("key %q is refused, as a secret never stands in the config; name a variable with %s_env or a file with %[2]s_file", word, secret), secret + "_env"
	case glued && slices.Contains(keys, word):
		return fmt.Sprintf("put a space after %q", word+":"), word
	case !wordLike(key):
		return "unknown key; the keys here are " + strings.Join(keys, ", "), ""
	}
	if meant = nearest(key, keys); meant != "" {
		return fmt.Sprintf("unknown key %q; did you mean %q?", key, meant), meant
	}
	if section := sectionWith(key); section != "" {
		return fmt.Sprintf("unknown key %q; it belongs %s, so check its indentation", key, section), ""
	}
	return fmt.Sprintf("unknown key %q; the keys here are %s", key, strings.Join(keys, ", ")), ""
}

// nearest returns the one of known that word is most likely a slip for, or "".
func nearest(word string, known []string) string {
	word = strings.ToLower(word)
	best, least := "", len(word)/3+1
	for _, candidate := range known {
		if d := editDistance(word, strings.ToLower(candidate)); d < least {
			best, least = candidate, d
		}
	}
	return best
}

// editDistance counts a swap of two neighbours as one edit.
func editDistance(a, b string) int {
	rows := make([][]int, len(a)+1)
	for i := range rows {
		rows[i] = make([]int, len(b)+1)
		for j := range rows[i] {
			if i == 0 || j == 0 {
				rows[i][j] = i + j
				continue
			}
			diagonal := rows[i-1][j-1]
			if a[i-1] != b[j-1] {
				diagonal++
			}
			rows[i][j] = min(diagonal, rows[i-1][j]+1, rows[i][j-1]+1)
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				rows[i][j] = min(rows[i][j], rows[i-2][j-2]+1)
			}
		}
	}
	return rows[len(a)][len(b)]
}

var (
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	// tokenLike matches a vendor's prefix, or an unbroken run longer than the words in a name.
	tokenLike = regexp.MustCompile(`^(gh[pousr]_|github_pat_[0-9]|glpat-|xox[a-z]-)|[A-Za-z0-9]{24}`)
)

// misplacedSecret catches a secret that was pasted where its variable's or
// file's name belongs. Later messages quote that name.
func misplacedSecret(path, value string) string {
	switch {
	case value == "":
	case strings.HasSuffix(path, "_env") && strings.HasPrefix(value, "$"):
		return `takes the bare name of a variable; drop the "$"`
	case strings.HasSuffix(path, "_env") && (!variableName.MatchString(value) || tokenLike.MatchString(value)):
		return "takes the name of an environment variable, such as MY_TOKEN, and never the secret itself"
	case strings.HasSuffix(path, "_file") && (strings.Contains(value, "\n") || strings.Contains(value, "://") ||
		tokenLike.MatchString(value) && !strings.ContainsAny(value, `/\.`)):
		return "takes the path of a file, such as ./token.txt, and never the secret itself"
	}
	return ""
}

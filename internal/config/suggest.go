package config

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/dejabug/dejabug/internal/setting"
)

var words = regexp.MustCompile(`^[A-Za-z_. -]+\d?$`)

// wordLike reports whether a key is safe to quote back. A typo such as {token:VALUE} makes a key of a secret.
func wordLike(key string) bool { return len(key) < 24 && words.MatchString(key) }

// unknownKey explains a key that a section lacks, and returns the key that was meant, if that is clear.
func unknownKey(key string, section reflect.Type) (text, meant string) {
	var keys []string
	for _, f := range setting.Fields(section) {
		keys = append(keys, f.Key)
	}
	word, _, hasColon := strings.Cut(key, ":")
	secret := word
	if word == "password" || word == "api_token" || word == "api_key" {
		secret = "token"
	}
	switch {
	case slices.Contains(keys, secret+"_env"):
		const format = "key %q is refused, as a secret never stands in the config; name a variable with %s_env or a file with %[2]s_file"
		return fmt.Sprintf(format, word, secret), secret + "_env"
	case hasColon && slices.Contains(keys, word):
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

// nearest returns the one of known that word is most likely a typo for, or "".
func nearest(word string, known []string) string {
	word = strings.ToLower(word)
	best, shortest := "", len(word)/3+1
	for _, candidate := range known {
		if d := editDistance(word, strings.ToLower(candidate)); d < shortest {
			best, shortest = candidate, d
		}
	}
	return best
}

// editDistance is the Damerau-Levenshtein distance: it counts a swap of two neighbours as one edit.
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

// sectionWith says where a key belongs that stands in the wrong section, or returns "".
func sectionWith(key string) string {
	top := reflect.TypeFor[Config]()
	if typeOfKey(top, key) != nil {
		return "at the top level"
	}
	for _, f := range setting.Fields(top) {
		if f.Type.Kind() == reflect.Struct && typeOfKey(f.Type, key) != nil && key != "path" && key != "jobs" {
			return fmt.Sprintf("under %q", f.Key+":")
		}
	}
	return ""
}

// choose says what to write in place of a name that is none of those allowed.
func choose(name string, allowed []string) string {
	if len(allowed) == 0 {
		return "add one"
	}
	if meant := nearest(name, allowed); meant != "" {
		return `did you mean "` + meant + `"?`
	}
	return "use one of " + strings.Join(allowed, ", ")
}

package redact

import (
	"slices"
	"strings"
)

// A label is a name in the text, such as DB_PASSWORD or X-Auth-Key, with what it says of its value.
type label struct {
	span
	// least is the lowest class of value that is a secret, where the value is plainly assigned.
	least class
	// isPassword is set where people choose the value, so that it may be any word.
	isPassword bool
}

// cues are the first three letters of all the words that tellingWord knows: a bit for the third, by the first two.
var cues = func() (bits [1 << 10]uint32) {
	const all = "pas pwd psw psk tok sec cre key aut coo sig ses sal pep pin otp jwt pat lic mne doc bea log sas uns"
	for cue := range strings.FieldsSeq(all) {
		bits[prefixKey(cue, 0)] |= 1 << (cue[2] & 31)
	}
	return bits
}()

// hasCue rules out most names quickly.
func hasCue(name string) bool {
	for i := 2; i < len(name); i++ {
		if cues[prefixKey(name, i-2)]>>(name[i]&31)&1 != 0 {
			return true
		}
	}
	return len(name) >= 2 && strings.EqualFold(name[len(name)-2:], "pw")
}

var (
	// granting words make a key or a token one that gives access.
	granting = setOf(`api access auth secret private priv client app application account service master admin root session refresh
		bearer oauth jwt signing sign encryption encrypt crypto license licence subscription deploy shared consumer webhook hmac
		ssh gpg aes unseal functions security personal bot vault`)
	// describing words, after a telling one, make a name that of something about the secret.
	describing = setOf(`name names id ids ref file files path dir url uri endpoint host server type kind class method mode format
		length len size count limit min max ttl age time timeout expiry expires expiration at version index field header prefix
		policy provider source store helper algorithm alg encoder encoding enabled required error status reason message prompt
		stdin fd env var arn alias user username scope namespace usage sha commit digest checksum
		identifier request trace port service fingerprint test tests`)
	// lookupKeys are the kinds of key that find something, and open nothing.
	lookupKeys = setOf(`cache primary foreign sort partition public pub host duplicate unique idempotency routing object row restore`)
)

// labelAt reads the name text[start:end]. The most telling of its words counts.
func labelAt(text string, start, end int) (l label, ok bool) {
	name := text[start:end]
	if len(name) > reach/2 || !hasCue(name) {
		return label{}, false
	}
	words := wordsOf(name)
	if n := len(words) - 1; n > 0 && slices.Contains([]string{"value", "data", "b", "base"}, words[n]) { // KEY_B64 is a key
		words = words[:n]
	}
	if sign, _ := signAt(text, end); name == "PASS" && sign != "=" || name == "pwd" && sign == "" {
		return label{}, false // a test's result, and a command
	}
	l = label{span: span{start, end}, least: never}
	for i, w := range words {
		var previous string
		if i > 0 {
			previous = words[i-1]
		} else if byteAt(text, start-1) == ' ' && isAlnum(byteAt(text, start-2)) { // as in "API key"
			if w := lastWord(before(text, start)); granting[w] || lookupKeys[w] {
				previous = w
			}
		}
		least, isPassword := tellingWord(w, previous)
		switch rest := words[i+1:]; {
		case least == never:
			continue
		case slices.Equal(rest, []string{"id"}) && w == "secret": // Vault's is one, and a secrets manager's is a name.
			least = noisy
		case slices.ContainsFunc(rest, func(w string) bool { return describing[w] }):
			continue
		case least >= noisy && len(rest) > 0:
			continue
		case isCaps(name) && len(words) > 1 && least <= numbered: // a variable of the environment
			least = either(len(rest) == 0, code, word)
		case isCaps(name) && len(words) > 1 && least <= noisy:
			least = numbered
		case len(rest) > 0 && isPassword && len(w) > len("pass"):
			least = word
		case len(rest) > 0:
			least = max(least, numbered)
		}
		if least < l.least {
			l.least, l.isPassword = least, isPassword
		}
	}
	return l, l.least != never
}

// wordsOf splits a name in snake, kebab or camel case. It leaves out digits, and random parts, where a word is chance.
func wordsOf(name string) (words []string) {
	for i := 0; i < len(name); i = nextWord(name, i) {
		end := skip(name, i, "")
		if part := name[i:end]; hasDigit(part) && isNoise(part) {
			i = end
		}
		for ; i < end; i = runEnd(name, i) {
			if !isDigit(name[i]) {
				words = append(words, strings.ToLower(name[i:runEnd(name, i)]))
			}
		}
	}
	return words
}

// tellingWord returns the lowest class of secret that a word of a name announces.
func tellingWord(w, previous string) (least class, isPassword bool) {
	// ends also knows words that are run together, as in PGPASSWORD.
	ends := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool {
			head, ok := strings.CutSuffix(w, ending)
			if ok && head != "" {
				previous = head
			}
			return ok
		})
	}
	switch w {
	case "bypass", "compass", "askpass", "monkey":
		return never, false
	case "psw", "pswd", "dockerconfigjson":
		return code, true
	case "otp", "totp", "mnemonic":
		return compound, false
	case "cred", "creds", "credential", "credentials", "secrets", "passwords", "tokens", "jwt", "bearer", "psk":
		return numbered, false
	case "pat", "salt", "pepper", "pin", "cookie", "authorization":
		return mixed, false
	case "sessionid", "jsessionid", "phpsessid", "sas", "unseal":
		return noisy, false
	case "sig", "signature", "session", "license", "login":
		return hexadecimal, false
	}
	switch {
	case ends("password", "passwd", "passphrase", "passcode", "pwd", "pw"):
		return code, true
	case ends("auth"):
		return numbered, false
	case ends("pass"):
		return either(previous == "", compound, word), true
	case w == "keys":
		return either(granting[previous], numbered, hexadecimal), false
	case !ends("token", "secret", "key"):
		return never, false
	case granting[previous] || strings.HasSuffix(previous, "access"):
		return code, false
	case ends("token"):
		return compound, false
	case ends("secret"):
		return numbered, false
	case lookupKeys[previous]:
		return never, false
	}
	return noisy, false
}

package source

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const maxURL = 2000

var (
	// A Prow run's path, as its page, gcsweb and the bucket itself spell it.
	prowRunPath = `/([\w.-]+)/((?:[^/]+/)*?(?:logs/[^/]+|pr-logs/pull/(?:batch|(?:[^/]+/)?\d+)/[^/]+)/\d+)(?:/|$)`
	prowPage    = regexp.MustCompile(`/(?:view/(?:gs|gcs|(s3))|gcs)` + prowRunPath)
	prowObject  = regexp.MustCompile(`^` + prowRunPath)

	actionsPage = regexp.MustCompile(`^/([\w.-]+/[\w.-]+)/actions/runs/(\d+)(?:/attempts/(\d+))?(?:/jobs?/(\d+))?$`)
	gitlabPage  = regexp.MustCompile(`^(/.+?)/-/(jobs|pipelines)/(\d+)(?:/[a-z_]+)?$`)
	jenkinsPage = regexp.MustCompile(`^(.*?)((?:/job/[^/]+)+)/(\d+)(?:/(?:console\w*|display/redirect|pipeline-\w+|testReport))?$`)

	// Go takes quotes and angle brackets in a host, and they would end a link in any markup.
	plainHost = regexp.MustCompile(`^(?:[\pL\pN._-]+|\[[0-9a-fA-F:.]+\])(?::\d*)?$`)

	// A raw query may hold anything; a link must not.
	unsafeInLink = regexp.MustCompile(`[^!-~]|["<>\\^\x60{|}]`)

	secretParameter = regexp.MustCompile(`(?i)^(x-amz-|x-goog-|sig$|se$|expires$|googleaccessid$|jwt$|auth$|key$)` +
		`|token|signature|secret|passw|credential|api_?key|accesskey`)
)

// Canonical returns the identity of the run at an address, and a link to it
// that holds no credential. Either is empty if the address gives none.
//
// The identity is the link, but for a Prow run: that has many pages and one
// place in a bucket, so the place identifies it.
func Canonical(address string) (id, link string) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Hostname() == "" || !plainHost.MatchString(u.Host) || len(address) > maxURL {
		return "", ""
	}
	place, inBucket := prowLocationOf(u)
	if inBucket {
		id = place.String()
	}
	if u.Scheme != "http" && u.Scheme != "https" {
		return id, ""
	}
	u.User = nil
	u.Host = strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	path := strings.TrimRight(u.EscapedPath(), "/")
	rest := ""
	if m := jenkinsPage.FindStringSubmatch(path); m != nil && !actionsPage.MatchString(path) {
		path = m[1] + m[2] + "/" + m[3]
	} else if m := gitlabPage.FindStringSubmatch(path); m != nil {
		path = m[1] + "/-/" + m[2] + "/" + m[3]
	} else if !inBucket && !actionsPage.MatchString(path) {
		// In an unknown system the query or fragment may be what names the run.
		rest = publicPart("?", u.RawQuery) + publicPart("#", u.EscapedFragment())
	}
	link = u.Scheme + "://" + u.Host + path + rest
	if !inBucket {
		id = link
	}
	if rest == "" && strings.HasSuffix(u.Path, "/") {
		link += "/" // as the system itself writes it
	}
	return id, link
}

// publicPart returns a query or fragment without the parameters that sign it.
func publicPart(mark, parameters string) string {
	kept := slices.DeleteFunc(strings.Split(parameters, "&"), func(parameter string) bool {
		name, _, hasValue := strings.Cut(parameter, "=")
		return parameter == "" || hasValue && secretParameter.MatchString(name)
	})
	if len(kept) == 0 {
		return ""
	}
	return mark + unsafeInLink.ReplaceAllStringFunc(strings.Join(kept, "&"), escapeStrictly)
}

// A prowLocation is where a Prow run is stored.
type prowLocation struct{ scheme, bucket, path string }

func (p prowLocation) String() string { return p.scheme + "://" + p.bucket + "/" + p.path }

func prowLocationOf(u *url.URL) (prowLocation, bool) {
	switch {
	case u.Scheme == "gs" || u.Scheme == "s3":
		if m := prowObject.FindStringSubmatch("/" + u.Host + u.Path); m != nil {
			return prowLocation{u.Scheme, m[1], m[2]}, true
		}
	case u.Host == "storage.googleapis.com" || u.Host == "storage.cloud.google.com":
		if m := prowObject.FindStringSubmatch(u.Path); m != nil {
			return prowLocation{"gs", m[1], m[2]}, true
		}
	default:
		if m := prowPage.FindStringSubmatch(u.Path); m != nil {
			return prowLocation{cmp.Or(m[1], "gs"), m[2], m[3]}, true
		}
	}
	return prowLocation{}, false
}

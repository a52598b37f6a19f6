package server

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"html/template"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/dejabug/dejabug/internal/humanize"
	"github.com/dejabug/dejabug/internal/present"
	"github.com/dejabug/dejabug/internal/server/login"
)

//go:embed templates static
var files embed.FS

var templateFuncs = template.FuncMap{
	"count": humanize.Count, "number": humanize.Number, "sentence": humanize.Sentence, "truncate": humanize.Truncate,
	"date": humanize.Date, "day": humanize.Day, "ago": humanize.Ago, "percent": humanize.PercentOf,
	"span": humanize.Span, "seconds": func(n int64) time.Duration { return time.Duration(n) * time.Second }, "capitalize": humanize.Capitalize,
	"state": present.State, "kind": present.Kind, "did": present.Did, "paused": present.Paused,
	"commitRange": present.CommitRange, "text": present.Text,
	"sparkline": sparkline, "bars": bars, "heatMap": heatMap, "web": isWeb, "base": path.Base,
	"asset": func(name string) string { return "/static/" + name + "?v=" + assetVersion(name) },
	"minus": func(a, b int) int { return a - b },
	// pair passes two values to a template.
	"pair": func(a, b any) any { return struct{ A, B any }{a, b} },
}

// pages parses the templates when they are first needed, so that other commands do not pay for it.
var pages = sync.OnceValue(func() map[string]*template.Template {
	parsed := map[string]*template.Template{}
	for _, name := range []string{
		"inbox", "bug", "week", "health", "match", "message", "preview", "tests", "test", "outage", "history", "issue",
	} {
		layout := template.New("layout.html").Funcs(templateFuncs)
		parsed[name] = template.Must(layout.ParseFS(files, "templates/layout.html", "templates/parts.html", "templates/"+name+".html"))
	}
	return parsed
})

// isWeb reports whether an address may be made a link. A local issue's is a path, and a run's is whatever its metadata says.
func isWeb(address string) bool {
	return strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://")
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}

// assetVersion goes into an asset's address, so that browsers may cache it. It is empty if there is no such asset.
func assetVersion(name string) string {
	data, err := files.ReadFile("static/" + name)
	if err != nil {
		return ""
	}
	return digest(data)
}

// assetTypes is our own, since the system's table can be wrong, and nosniff then blocks the asset.
var assetTypes = map[string]string{".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml"}

func serveAsset(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	version := assetVersion(name)
	if version == "" {
		http.NotFound(w, r)
		return
	}
	// During an upgrade, an old replica may be asked for a new one's asset.
	if r.URL.Query().Get("v") == version {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	w.Header().Set("Content-Type", assetTypes[path.Ext(name)])
	http.ServeFileFS(w, r, files, "static/"+name)
}

// A layoutData is what every page has around its own data.
type layoutData struct {
	Name, Title string
	Page        any
	Who         login.Visitor
	// Here is the address that forms lead back to, and LoginURL is set for a visitor who could log in.
	Here, LoginURL string
	Instance       string
	// ReadOnly says why the visitor can change nothing.
	ReadOnly string
	Notice   *notice
	// From and To bound the window.
	From, To time.Time
	// Now is the policy's clock, Pinned is set if that is not the real one, and Real is the real one.
	Now, Real time.Time
	Pinned    bool
	// Health is nil for a visitor who is shown no data.
	Health *healthStatus
}

func (v *request) render(status int, name, title string, page any) error {
	f := layoutData{Name: name, Title: title, Page: page, Who: v.visitor, Here: "/", Real: time.Now()}
	if v.r.Method == http.MethodGet {
		f.Here = localPath(v.r.URL.RequestURI())
	} else if name == "match" {
		f.Here = "/match"
	}
	if v.guard.OIDC != nil && v.visitor.Name == "" {
		f.LoginURL = v.app.Config.Server.URL + loginPath + "?" + url.Values{"next": {f.Here}}.Encode()
	}
	if v.visitor.MayRead && !v.visitor.MayChange {
		f.ReadOnly = v.whyReadOnly()
	}
	if s := v.snapshot; s != nil {
		f.From, f.To = s.Window()
		f.Notice, f.Health = v.takeNotice(), new(v.redactedHealth())
		f.Instance = v.app.Config.Instance
		f.Now, f.Pinned = f.Real, v.cache.asOf.Pinned() || !s.Health.AsOf.IsZero()
		if f.Pinned {
			f.Now = s.Now
		}
	}
	var html bytes.Buffer
	if err := pages()[name].Execute(&html, f); err != nil {
		return err
	}
	v.send(status, "text/html; charset=utf-8", html.Bytes())
	return nil
}

func (v *request) send(status int, contentType string, body []byte) {
	v.w.Header().Set("Content-Type", contentType)
	v.w.WriteHeader(status)
	_, _ = v.w.Write(body) // it fails only if the visitor has left
}

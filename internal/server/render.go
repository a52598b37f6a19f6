package server

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"time"

	"github.com/dejabug/dejabug/internal/server/login"
)

//go:embed templates static
var files embed.FS

// A theme is the embedded templates and assets.
type theme struct {
	pages map[string]*template.Template
	// versions holds a digest of each asset, which goes into its address so that browsers may keep it.
	versions map[string]string
}

// assetTypes is our own, since the system's table can be wrong, and nosniff then blocks the asset.
var assetTypes = map[string]string{".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml"}

func loadTheme() (*theme, error) {
	t := &theme{pages: map[string]*template.Template{}, versions: map[string]string{}}
	assets, err := fs.ReadDir(files, "static")
	if err != nil {
		return nil, err
	}
	for _, asset := range assets {
		data, err := files.ReadFile("static/" + asset.Name())
		if err != nil {
			return nil, err
		}
		t.versions[asset.Name()] = digest(data)
	}
	funcs := template.FuncMap{
		"asset": func(name string) string { return "/static/" + name + "?v=" + t.versions[name] },
		"count": count, "thousands": thousands, "percent": percent, "date": date, "day": day, "ago": ago, "clip": clip, "short": shortCommit,
		"sentence": sentence, "state": stateName, "kind": kindName, "web": isWeb, "base": path.Base, "minus": func(a, b int) int { return a - b },
		"sparkline": sparkline, "bars": bars, "heatMap": heatMap,
		"pair": func(a, b any) pair { return pair{a, b} },
	}
	for _, name := range []string{"inbox", "bug", "week", "health", "match", "message"} {
		t.pages[name], err = template.New("layout.html").Funcs(funcs).ParseFS(files, "templates/layout.html", "templates/parts.html", "templates/"+name+".html")
		if err != nil {
			return nil, err
		}
	}
	return t, nil
}

// A pair hands a template two values.
type pair struct{ A, B any }

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}

func (t *theme) serveAsset(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	version, ok := t.versions[name]
	if !ok {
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

// A frame is what every page has around its own data.
type frame struct {
	Name, Title string
	Page        any
	Who         login.Visitor
	// Here is the address that forms lead back to, and LoginURL is set for a visitor who could log in.
	Here, LoginURL string
	Instance       string
	Notice         *notice
	// Now is the policy's clock, Pinned is set if that is not the real one, and Real is the real one.
	Now, Real time.Time
	Pinned    bool
	// Checkup is nil for a visitor who is shown no data.
	Checkup *checkup
}

func (v *visit) render(status int, name, title string, page any) error {
	f := frame{Name: name, Title: title, Page: page, Who: v.who, Here: "/", Real: time.Now()}
	if v.r.Method == http.MethodGet {
		f.Here = ownPath(v.r.URL.RequestURI())
	}
	if v.guard.OIDC != nil && v.who.Name == "" {
		f.LoginURL = v.app.Config.Server.URL + loginPath + "?" + url.Values{"next": {f.Here}}.Encode()
	}
	if s := v.shown; s != nil {
		f.Notice, f.Checkup = v.takeNotice(), new(s.checkup(v.app.Config))
		f.Instance = v.app.Config.Instance
		f.Now, f.Pinned = f.Real, v.board.asOf.Pinned() || !s.Health.AsOf.IsZero()
		if f.Pinned {
			f.Now = s.Now
		}
	}
	var html bytes.Buffer
	if err := v.theme.pages[name].Execute(&html, f); err != nil {
		return err
	}
	v.send(status, "text/html; charset=utf-8", html.Bytes())
	return nil
}

func (v *visit) send(status int, contentType string, body []byte) {
	v.w.Header().Set("Content-Type", contentType)
	v.w.WriteHeader(status)
	_, _ = v.w.Write(body) // it fails only if the visitor has left
}

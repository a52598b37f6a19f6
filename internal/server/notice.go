package server

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
)

const noticeCookie = "dejabug_notice"

// A notice says how a change went. It rides in a cookie to the next page,
// whichever replica renders that, and is shown once.
type notice struct {
	Text, Problem string
	// Undo holds the decisions that were made.
	Undo []int64
}

// back returns the visitor to the page that the form was on.
func (v *visit) back(n notice) error {
	// A cookie holds 4 KB, and JSON may take six bytes for one.
	n.Text, n.Problem = clip(n.Text, 160), clip(n.Problem, 240)
	data, err := json.Marshal(n)
	if err != nil {
		return err
	}
	v.setNotice(base64.RawURLEncoding.EncodeToString(data), 60)
	return v.redirect(ownPath(v.r.PostForm.Get("back")))
}

func (v *visit) setNotice(value string, seconds int) {
	http.SetCookie(v.w, &http.Cookie{
		Name: noticeCookie, Value: value, MaxAge: seconds, Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode,
		Secure: strings.HasPrefix(v.app.Config.Server.URL, "https://"+v.r.Host),
	})
}

// takeNotice returns the notice that waits, or nil.
func (v *visit) takeNotice() *notice {
	c, err := v.r.Cookie(noticeCookie)
	if err != nil {
		return nil
	}
	v.setNotice("", -1)
	var n notice
	if data, err := base64.RawURLEncoding.DecodeString(c.Value); err != nil || json.Unmarshal(data, &n) != nil {
		return nil
	}
	return &n
}

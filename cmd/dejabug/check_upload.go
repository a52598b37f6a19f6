package main

import (
	"cmp"
	"net/url"
	"slices"

	"github.com/dejabug/dejabug/internal/config"
	"github.com/dejabug/dejabug/internal/httpclient"
	"github.com/dejabug/dejabug/internal/model"
)

// checkUploads says whether a pipeline could log in to send a run. An upload source has nothing to try.
func checkUploads(server *config.Server) []model.Finding {
	address := cmp.Or(server.URL, server.Listen)
	found := model.Finding{What: "uploads", OK: true, Detail: "`dejabug serve` takes them at " + address}
	local := server.URL == "" && httpclient.IsLoopback(&url.URL{Host: server.Listen})
	switch {
	case slices.ContainsFunc(server.APITokens, func(t config.APIToken) bool { return !t.ReadOnly }):
	case local:
		found.Detail += ", from this machine only"
	default:
		found.Warning, found.Detail = true, "no token may upload to "+address
		found.Fix = "add {name: ci, token_env: DEJABUG_TOKEN, upload_only: true} to server.api_tokens"
	}
	return []model.Finding{found}
}

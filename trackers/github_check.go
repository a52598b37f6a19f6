package trackers

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	gh "github.com/google/go-github/v60/github"
)

func (g *gitHub) check(ctx context.Context) []Finding {
	me, err := g.me(ctx)
	if err != nil {
		return []Finding{failure("login", err, "check url and the token")}
	}
	login := passed("login", "logged in as "+me)
	if me == "" {
		login.Detail = "logged in with an App's or a workflow's token"
	}
	var page []*gh.Issue
	if _, err := g.read(ctx, "repos/"+g.Repo+"/issues?per_page=1", &page); err != nil {
		return []Finding{login, failure("issues", err, "switch issues on in the repository's settings")}
	}
	findings := []Finding{login, passed("issues", "can read the issues of "+g.Repo)}
	var repo gh.Repository
	if _, err := g.read(ctx, "repos/"+g.Repo, &repo); err != nil {
		return append(findings, warning("repository", asError(err).Message, `give the token the permission "Metadata: read"`))
	}
	findings = append(findings, g.checkRepository(&repo), checkRole(me, repo.Permissions))
	for _, assignee := range g.Assignees {
		assignee = strings.TrimPrefix(assignee, "@")
		err := g.assignable(ctx, assignee)
		if hasStatus(err, http.StatusNotFound) {
			err = errors.New(assignee + " cannot be assigned, so new issues are filed without that assignee")
		}
		if err != nil {
			findings = append(findings, warning("assignees", err.Error(), "take the name out of assignees, or give that account access"))
		}
	}
	return findings
}

func (g *gitHub) checkRepository(repo *gh.Repository) Finding {
	const what = "repository"
	switch name := repo.GetFullName(); {
	case repo.GetArchived():
		return Finding{What: what, Detail: name + " is archived", Fix: "unarchive it, or name another in repo"}
	case repo.HasIssues != nil && !*repo.HasIssues:
		return Finding{What: what, Detail: name + " has issues switched off", Fix: "switch them on under Settings, General, Features"}
	case name != "" && !strings.EqualFold(name, g.Repo):
		return warning(what, g.Repo+" is now called "+name, "write repo: "+name)
	}
	return passed(what, g.Repo+" takes issues")
}

// checkRole judges the account's role. No read shows a token's own permissions.
func checkRole(me string, may map[string]bool) Finding {
	const what = "permissions"
	switch {
	case me == "" || strings.HasSuffix(me, robotSuffix) || may == nil:
		return passed(what, `GitHub does not show them for this token; it needs "Issues: read and write"`)
	case may["push"]:
		return passed(what, me+` has write access; the token needs "Issues: read and write"`)
	}
	return warning(what,
		fmt.Sprintf("%s has no write access, so GitHub drops labels and assignees from new issues, and does not say who may give commands", me),
		"give the account the Write role, or use a GitHub App")
}

package main

import (
	"context"
	"net/url"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A project is where a checkout's CI runs. It is zero if the host is not one that we know.
type project struct {
	// Source is the type of source.
	Source     string
	Host, Path string
	// URL is empty where the source's default is right.
	URL      string
	TokenEnv string
}

// findProject looks at the remotes of the checkout that holds the working folder.
func findProject(ctx context.Context) project {
	git := func(args ...string) string {
		// Without git, or outside a checkout, there is just no project.
		out, _ := exec.CommandContext(ctx, "git", args...).Output()
		return strings.TrimSpace(string(out))
	}
	remotes := strings.Fields(git("remote"))
	// A Gitea's host can have any name.
	hasGiteaWorkflows := git("ls-files", "--cached", "--others", "--", ":/.gitea", ":/.forgejo") != ""
	// In a fork, the CI that matters is upstream's.
	for _, name := range slices.Concat([]string{"upstream", "origin"}, remotes) {
		if !slices.Contains(remotes, name) {
			continue
		}
		if p := projectAt(git("remote", "get-url", "--", name), hasGiteaWorkflows); p.Source != "" {
			return p
		}
	}
	return project{}
}

var (
	scpRemote  = regexp.MustCompile(`^(?:[^/]*@)?([^:/@]{2,}):([^@]+)$`)
	remoteHost = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]*(:\d+)?$`)
	remotePath = regexp.MustCompile(`^[\w.-]+(/[\w.-]+)+$`)
	// publicHost also matches the SSH gateways, and the aliases that people with two accounts use.
	publicHost = regexp.MustCompile(`^(?:www\.|ssh\.|altssh\.)?(github|gitlab)(?:\.com)?(?:[-_][\w-]*)?$`)
	giteaName  = regexp.MustCompile(`gitea|forgejo|^codeberg\.org/`)
)

// projectAt takes only the host and the path of a remote, and so no credential.
func projectAt(remote string, hasGiteaWorkflows bool) project {
	var p project
	scheme := "https"
	if u, err := url.Parse(remote); err == nil && u.Host != "" {
		p.Host, p.Path = u.Hostname(), u.Path
		if u.Scheme == "http" || u.Scheme == "https" {
			scheme, p.Host = u.Scheme, u.Host
		}
	} else if m := scpRemote.FindStringSubmatch(remote); m != nil {
		p.Host, p.Path = m[1], m[2]
	}
	p.Host, p.Path = strings.ToLower(p.Host), strings.TrimSuffix(strings.Trim(p.Path, "/"), ".git")
	if !remoteHost.MatchString(p.Host) || !remotePath.MatchString(p.Path) {
		return project{}
	}
	if m := publicHost.FindStringSubmatch(p.Host); m != nil {
		p.Host = m[1] + ".com"
	}

	github := func(url string) project {
		if strings.Count(p.Path, "/") != 1 {
			return project{}
		}
		return project{"github-actions", p.Host, p.Path, url, "GITHUB_TOKEN"}
	}
	gitlab := func(url string) project { return project{"gitlab", p.Host, p.Path, url, "GITLAB_TOKEN"} }
	switch root := scheme + "://" + p.Host; {
	case p.Host == "github.com":
		return github("")
	case p.Host == "gitlab.com":
		return gitlab("")
	case strings.HasSuffix(p.Host, ".ghe.com"):
		return github("https://api." + p.Host)
	case strings.Contains(p.Host, "github"), strings.HasPrefix(p.Host, "ghe."):
		return github(root + "/api/v3")
	case strings.Contains(p.Host, "gitlab"):
		return gitlab(root)
	case hasGiteaWorkflows, giteaName.MatchString(p.Host + "/" + path.Dir(path.Dir(p.Path))):
		// What precedes the owner is the server's sub-path.
		parts := strings.Split(p.Path, "/")
		owner := len(parts) - 2
		address := strings.Join(slices.Insert(parts[:owner:owner], 0, root), "/")
		return project{"gitea", p.Host, path.Join(parts[owner:]...), address, "GITEA_TOKEN"}
	}
	return project{}
}

package source

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strconv"

	"github.com/dejabug/dejabug/internal/model"
)

// A repositoryReply is what GitHub, Gitea and GitLab say alike of a repository.
type repositoryReply struct {
	DefaultBranch string `json:"default_branch"`
}

// defaultBranch asks for the default branch of the repository at a path.
func (api *client) defaultBranch(ctx context.Context, path string) (string, error) {
	var reply repositoryReply
	_, err := api.getJSON(ctx, path, nil, &reply)
	return reply.DefaultBranch, err
}

// A branchRoles asks about one branch at a time, which on GitLab and Gitea takes fewer rights than a list of the protected ones.
type branchRoles struct {
	roles cache[lookup[model.BranchRole]]
	// denied holds the repositories that refused, to spare further requests. The cache's lock guards it.
	denied []string
}

// lookUp returns the role of a branch other than the default one. The repository's branches lie below path.
func (b *branchRoles) lookUp(ctx context.Context, api *client, path, branch string) (lookup[model.BranchRole], error) {
	return lookUp(&b.roles, path+branch, "whether a branch is protected", func() (model.BranchRole, error) {
		if slices.Contains(b.denied, path) {
			return "", nil
		}
		var reply struct{ Protected bool }
		_, err := api.getJSON(ctx, path+url.PathEscape(branch), nil, &reply, "protected")
		switch {
		case errors.Is(err, ErrDenied):
			b.denied = append(b.denied, path)
			return "", err
		case ignoreNotFound(err) != nil: // A branch that was deleted was somebody's own.
			return "", err
		case reply.Protected:
			return model.SharedBranch, nil
		}
		return model.TopicBranch, nil
	})
}

// plainRole returns the role of a workflow run that its event or the default branch decides, and whether they do.
// Otherwise it leaves the default branch in g, if that can be known.
func (a *workflowAPI) plainRole(ctx context.Context, g *workflowGroup) (role lookup[model.BranchRole], decided bool, err error) {
	switch {
	case g.Change != "" || g.Branch == "":
		return role, true, nil
	case g.Event == "schedule":
		role.value = model.ScheduledRun
		return role, true, nil
	case g.Event != "release" && g.Branch != g.DefaultBranch:
		main, err := lookUp(&a.defaults, g.Repo, g.Repo+": the default branch", func() (string, error) {
			return a.defaultBranch(ctx, a.repoPath(g.Repo))
		})
		if g.DefaultBranch = cmp.Or(main.value, g.DefaultBranch); g.Branch != g.DefaultBranch {
			role.warnings = main.warnings
			return role, false, err
		}
	}
	role.value = model.SharedBranch
	return role, true, nil
}

// role says whose branch a workflow run tested.
func (a *actions) role(ctx context.Context, g actionsGroup) (lookup[model.BranchRole], error) {
	role, decided, err := a.plainRole(ctx, &g.workflowGroup)
	if decided || err != nil {
		return role, err
	}
	shared, err := lookUp(&a.shared, g.Repo, g.Repo+": the protected branches and tags (they take Contents: read)", func() ([]string, error) {
		return a.sharedRefs(ctx, g.Repo)
	})
	role.warnings = slices.Concat(role.warnings, shared.warnings)
	switch {
	case slices.Contains(shared.value, g.Branch):
		role.value = model.SharedBranch
	case g.DefaultBranch != "" && shared.warnings == nil:
		role.value = model.TopicBranch
	// The default branch can be a pull request's head too, so without its name the usual ones are spared.
	case g.Proposed && (g.DefaultBranch != "" || !slices.Contains([]string{"main", "master", "trunk", "develop"}, g.Branch)):
		role.value = model.TopicBranch
	}
	return role, err
}

// role says whose branch a workflow run tested.
func (s *gitea) role(ctx context.Context, g giteaGroup) (lookup[model.BranchRole], error) {
	if g.Tag {
		return lookup[model.BranchRole]{value: model.SharedBranch}, nil
	}
	role, decided, err := s.plainRole(ctx, &g.workflowGroup)
	if decided || err != nil || g.DefaultBranch == "" {
		return role, err
	}
	role, err = s.branches.lookUp(ctx, s.client, s.repoPath(g.Repo)+"/branches/", g.Branch)
	if err != nil || role.value != model.TopicBranch || !g.MayBeTag {
		return role, err
	}
	tag, err := lookUp(&s.tags, g.Repo+" "+g.Branch, "whether a ref is a tag", func() (bool, error) {
		_, err := s.getJSON(ctx, s.repoPath(g.Repo)+"/tags/"+url.PathEscape(g.Branch), nil, &struct{}{})
		return err == nil, err
	})
	if role.warnings = tag.warnings; tag.value {
		role.value = model.SharedBranch
	}
	return role, err
}

// sharedRefs returns the protected branches and the first page of tags: a workflow run does not say whether its ref is a tag.
func (a *actions) sharedRefs(ctx context.Context, repo string) (names []string, err error) {
	type ref struct {
		Name      string
		Protected bool
	}
	branchErr := getPages(ctx, a.client, a.repoPath(repo)+"/branches", parameters("protected", "true"), func(page []ref) bool {
		for _, branch := range page {
			if branch.Protected {
				names = append(names, branch.Name)
			}
		}
		return true
	})
	var tags []ref
	_, err = a.getJSON(ctx, a.repoPath(repo)+"/tags", parameters("per_page", strconv.Itoa(pageSize)), &tags)
	for _, tag := range tags {
		names = append(names, tag.Name)
	}
	return names, cmp.Or(ignoreNotFound(branchErr), err)
}

// role says whose branch a job tested, unless it is a merge request's.
func (g *gitlab) role(ctx context.Context, p gitlabPipeline, job gitlabJob, branch string) (model.BranchRole, []string, error) {
	switch {
	case cmp.Or(p.Source, job.Pipeline.Source) == "schedule":
		return model.ScheduledRun, nil, nil
	case job.Tag:
		return model.SharedBranch, nil, nil
	}
	main, err := lookUp(&g.defaults, "", "the default branch", func() (string, error) { return g.defaultBranch(ctx, g.project) })
	if err != nil || main.value == "" || branch == "" {
		return "", main.warnings, err
	}
	if branch == main.value {
		return model.SharedBranch, nil, nil
	}
	role, err := g.branches.lookUp(ctx, g.client, g.project+"/repository/branches/", branch)
	return role.value, role.warnings, err
}

// role says whose a multibranch project's branch is. Jenkins knows the default branch and the tags, but no protected branch.
func (r jenkinsReply) role(branch string) (role model.BranchRole) {
	for _, view := range r.Views {
		if view.Name == "tags" && slices.ContainsFunc(view.Jobs, func(job jenkinsJob) bool { return job.Name == branch }) {
			return model.SharedBranch
		}
	}
	for _, job := range r.Jobs {
		if !slices.Contains(job.Actions, jenkinsObject{"jenkins.scm.api.metadata.PrimaryInstanceMetadataAction"}) {
			continue
		}
		if job.Name == branch {
			return model.SharedBranch
		}
		role = model.TopicBranch
	}
	return role
}

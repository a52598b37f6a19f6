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

// A lookup is the answer to a question that a run can do without. A failure is
// remembered as an answer is, so that it costs one request a scan.
type lookup[T any] struct {
	value T
	// warnings is set if the service refused or failed.
	warnings []string
}

// lookUp runs ask once for each key. What does not exist gives the zero value.
func lookUp[T any](c *cache[lookup[T]], key, what string, ask func() (T, error)) (lookup[T], error) {
	return c.get(key, func() (l lookup[T], err error) {
		l.value, err = ask()
		l.warnings, err = optional(what, err)
		return l, err
	})
}

// defaultBranch asks for a repository's default branch, which GitHub and GitLab give alike.
func (w *client) defaultBranch(ctx context.Context, path string) (string, error) {
	var reply struct {
		Branch string `json:"default_branch"`
	}
	_, err := w.getJSON(ctx, path, nil, &reply)
	return reply.Branch, err
}

// role says whose branch a workflow run tested.
func (a *actions) role(ctx context.Context, g actionsGroup) (_ model.BranchRole, warnings []string, err error) {
	switch {
	case g.Change != "" || g.Branch == "":
		return "", nil, nil
	case g.Event == "schedule":
		return model.ScheduledRun, nil, nil
	case g.Event == "release" || g.Branch == g.DefaultBranch:
		return model.SharedBranch, nil, nil
	}
	main, err := lookUp(&a.defaults, g.Repo, g.Repo+": the default branch", func() (string, error) {
		return a.defaultBranch(ctx, "/repos/"+g.Repo)
	})
	name := cmp.Or(main.value, g.DefaultBranch)
	if err != nil || g.Branch == name {
		return model.SharedBranch, nil, err
	}
	shared, err := lookUp(&a.shared, g.Repo, g.Repo+": the protected branches and tags (they take Contents: read)", func() ([]string, error) {
		return a.sharedRefs(ctx, g.Repo)
	})
	warnings = slices.Concat(main.warnings, shared.warnings)
	switch {
	case slices.Contains(shared.value, g.Branch):
		return model.SharedBranch, warnings, err
	case name != "" && shared.warnings == nil:
		return model.TopicBranch, warnings, err
	// The default branch can be a pull request's head too, so without its name the usual ones are spared.
	case g.Proposed && (name != "" || !slices.Contains([]string{"main", "master", "trunk", "develop"}, g.Branch)):
		return model.TopicBranch, warnings, err
	}
	return "", warnings, err
}

// sharedRefs returns the protected branches and the first page of tags: a workflow run does not say whether its ref is a tag.
func (a *actions) sharedRefs(ctx context.Context, repo string) (names []string, err error) {
	type ref struct {
		Name      string
		Protected bool
	}
	branchErr := getPages(ctx, a.client, "/repos/"+repo+"/branches", parameters("protected", "true"), func(page []ref) bool {
		for _, branch := range page {
			if branch.Protected {
				names = append(names, branch.Name)
			}
		}
		return true
	})
	var tags []ref
	_, err = a.getJSON(ctx, "/repos/"+repo+"/tags", parameters("per_page", strconv.Itoa(pageSize)), &tags)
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
	// A Reporter may not list the protected branches, but may ask about each.
	role, err := lookUp(&g.roles, branch, "whether a branch is protected", func() (model.BranchRole, error) {
		if g.branchesDenied.Load() {
			return "", nil
		}
		var reply struct{ Protected bool }
		_, err := g.getJSON(ctx, g.project+"/repository/branches/"+url.PathEscape(branch), nil, &reply)
		switch {
		case ignoreNotFound(err) != nil: // A branch that was deleted was somebody's own.
			g.branchesDenied.Store(errors.Is(err, ErrDenied))
			return "", err
		case reply.Protected:
			return model.SharedBranch, nil
		}
		return model.TopicBranch, nil
	})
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

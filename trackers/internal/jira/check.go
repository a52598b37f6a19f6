package jira

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/trackers/internal/backend"
)

func (j *tracker) Check(ctx context.Context) []model.Finding {
	me, err := j.me(ctx)
	if err != nil {
		return []model.Finding{backend.Failed("login", err, "set url to the site's address, without /rest")}
	}
	findings := []model.Finding{backend.Passed("login", "logged in as "+cmp.Or(me.DisplayName, account(me)))}
	if _, _, err := j.firstPage(ctx, j.jql(time.Now(), ""), "updated"); err != nil {
		return append(findings, backend.Failed("search", err, `check project, and give the bot the permission "Browse projects"`))
	}
	findings = append(findings, backend.Passed("search", "can search "+j.Project), j.checkPermissions(ctx))
	return append(append(findings, j.checkFields(ctx)...), j.checkReopen(ctx))
}

func (j *tracker) checkPermissions(ctx context.Context) model.Finding {
	const what = "permissions"
	needed := []string{"BROWSE_PROJECTS", "CREATE_ISSUES", "EDIT_ISSUES", "ADD_COMMENTS"}
	if len(j.Assignees) > 0 {
		needed = append(needed, "ASSIGN_ISSUES")
	}
	wanted := slices.Concat(needed, []string{"TRANSITION_ISSUES", "RESOLVE_ISSUES", "LINK_ISSUES", "EDIT_OWN_COMMENTS"})
	var reply struct {
		Permissions map[string]struct{ HavePermission bool }
	}
	query := url.Values{"projectKey": {j.Project}, "permissions": {strings.Join(wanted, ",")}}
	if err := j.read(ctx, "mypermissions", query, &reply); err != nil {
		return backend.Warning(what, "not known: "+backend.AsError(err).Message, "make sure that the bot has "+strings.Join(wanted, ", "))
	}
	missing := slices.DeleteFunc(wanted, func(name string) bool {
		p, listed := reply.Permissions[name]
		return p.HavePermission || !listed
	})
	if len(missing) == 0 {
		return backend.Passed(what, "none is missing")
	}
	f := backend.Warning(what, "the bot lacks "+strings.Join(missing, ", "), "grant that in the permission scheme of "+j.Project)
	if slices.Contains(needed, missing[0]) {
		f.OK, f.Warning = false, false
	}
	return f
}

func (j *tracker) checkFields(ctx context.Context) []model.Finding {
	const what = "fields"
	form, err := j.readForm(ctx)
	if errors.Is(err, errNoIssueType) {
		return []model.Finding{backend.Failed("issue type", err, "")}
	}
	if err != nil {
		return []model.Finding{backend.Warning(what, "the create screen is not known: "+backend.AsError(err).Message,
			"file one issue by hand to see which fields it requires, and set those under fields")}
	}
	set, _, err := j.newFields(ctx, model.Placement{})
	if err != nil {
		return []model.Finding{backend.Failed(what, err, "check the login")}
	}
	var findings []model.Finding
	wrong := func(detail, fix string) {
		findings = append(findings, model.Finding{What: what, Detail: detail, Fix: fix})
	}
	for _, id := range slices.Sorted(maps.Keys(form)) {
		field := form[id]
		automatic := field.HasDefaultValue || backend.HasFold([]string{"summary", "description", "reporter"}, id)
		if _, given := set[id]; field.Required && !automatic && !given {
			wrong(fmt.Sprintf("%s (%s) is required and has no value", field.Name, id), field.howToSet(id))
		}
		chosen := map[string]string{"priority": j.Priority, "components": j.Component}[id]
		if choices := field.choices(); chosen != "" && choices != nil && !backend.HasFold(choices, chosen) {
			wrong(fmt.Sprintf("%s has no value %q", field.Name, chosen), field.howToSet(id))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(set)) {
		switch {
		case !offScreen(form, id) || id == "project" || id == "issuetype":
		case id == "labels":
			findings = append(findings, backend.Warning(what, "Labels is not on the create screen, so new issues get none",
				"have an admin add it; until then, list the old account under former_logins if the bot's account changes"))
		default:
			wrong(id+" is not on the create screen, so Jira would refuse each new issue",
				"take it out of the config, or have an admin add it")
		}
	}
	if findings == nil {
		return []model.Finding{backend.Passed(what, "each field that a "+j.IssueType+" requires has a value")}
	}
	return findings
}

// checkReopen tries a done issue, since only an admin may read the workflow itself.
func (j *tracker) checkReopen(ctx context.Context) model.Finding {
	const what = "reopening"
	clause := fmt.Sprintf("issuetype = %q AND statusCategory = Done", j.IssueType)
	done, _, err := j.firstPage(ctx, j.jql(time.Time{}, clause)+changedFirst, issueFields)
	if err != nil {
		return backend.Warning(what, "not known: "+backend.AsError(err).Message, "make sure that the workflow leads back from Done")
	}
	i := slices.IndexFunc(done, func(raw rawIssue) bool { return j.describe(ctx, raw).Closed })
	if i < 0 {
		return backend.Passed(what, "not tried, since no "+j.IssueType+" is done yet")
	}
	if _, err := j.pickTransition(ctx, done[i].ID, ""); err != nil {
		e := backend.AsError(err)
		return backend.Warning(what, "for "+done[i].Key+", "+e.Message, cmp.Or(e.Fix, "make sure that the workflow leads back from Done"))
	}
	return backend.Passed(what, done[i].Key+" has a way back from "+done[i].Fields.Status.Name)
}

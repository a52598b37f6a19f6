package jira

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/dejabug/dejabug/trackers/internal/backend"
)

// A screenField describes a field on a screen.
type screenField struct {
	FieldID, Key, Name        string
	Required, HasDefaultValue bool
	AllowedValues             []struct{ ID, Name, Value string }
}

// offScreen reports whether a screen that is known in full lacks a field.
func offScreen(form map[string]screenField, id string) bool {
	_, whole := form["description"]
	_, has := form[id]
	return whole && !has
}

// A metaPage is a page of createmeta. Data Center calls either list "values".
type metaPage struct {
	IssueTypes, Fields, Results, Values []struct {
		screenField

		ID string
	}
	Total int
}

var errNoIssueType = errors.New("the project has no such issue type")

// readForm returns the fields of the create screen, by id.
func (j *tracker) readForm(ctx context.Context) (map[string]screenField, error) {
	path := "issue/createmeta/" + j.Project + "/issuetypes"
	types, err := j.readMeta(ctx, path)
	if err != nil {
		return nil, err
	}
	var names []string
	for id, t := range types {
		if strings.EqualFold(t.Name, j.IssueType) {
			return j.readMeta(ctx, path+"/"+url.PathEscape(id))
		}
		names = append(names, t.Name)
	}
	slices.Sort(names)
	e := backend.Refuse(errNoIssueType.Error()+": "+j.IssueType, "set issue_type to one of "+strings.Join(names, ", "))
	e.Cause = errNoIssueType
	return nil, e
}

func (j *tracker) readMeta(ctx context.Context, path string) (map[string]screenField, error) {
	all := map[string]screenField{}
	for {
		var page metaPage
		before := len(all)
		if err := j.read(ctx, path, url.Values{"startAt": {strconv.Itoa(before)}}, &page); err != nil {
			return nil, err
		}
		for _, entry := range slices.Concat(page.IssueTypes, page.Fields, page.Results, page.Values) {
			all[cmp.Or(entry.FieldID, entry.ID, entry.Key)] = entry.screenField
		}
		if len(all) >= page.Total {
			return all, nil
		}
		if len(all) == before {
			return nil, errors.New("the create screen's description is incomplete")
		}
	}
}

func (f screenField) choices() []string {
	var names []string
	for _, v := range f.AllowedValues {
		names = append(names, cmp.Or(v.Name, v.Value, v.ID))
	}
	return names
}

func (f screenField) howToSet(id string) string {
	const shown = 15
	key := cmp.Or(map[string]string{"priority": "priority", "components": "component", "assignee": "assignees"}[id], "fields."+id)
	fix := "set " + key + " in the tracker's config"
	if choices := f.choices(); choices != nil {
		fix += ", to one of " + strings.Join(choices[:min(len(choices), shown)], ", ")
	}
	return fix
}

package history

import (
	"regexp"

	"github.com/dejabug/dejabug/internal/glob"
	"github.com/dejabug/dejabug/internal/model"
)

// sharedName matches the usual names of default and release branches.
var sharedName = regexp.MustCompile(
	`^(main|master|trunk|develop|(releases?|stable|maint)([-_.]?v?\d.*|/.*)?|.*-stable|v?\d+(\.(\d+|x))+)$`)

// isTopic reports whether a run tests a developer's own branch. The config overrules the source.
func isTopic(r *model.Run, policy *model.Policy) bool {
	named := func(globs []string) bool { return len(globs) > 0 && glob.MatchName(globs, r.Branch) }
	switch {
	case r.Change != "" || r.Branch == "" || r.Role == model.ScheduledRun || named(policy.SharedBranches):
		return false
	case named(policy.TopicBranches):
		return true
	case r.Role == "":
		// A config that names only the shared branches says that the others are not.
		return len(policy.SharedBranches) > 0 && len(policy.TopicBranches) == 0 && !sharedName.MatchString(r.Branch)
	}
	return r.Role == model.TopicBranch && !sharedName.MatchString(r.Branch)
}

package history

import (
	"github.com/dejabug/dejabug/internal/glob"
	"github.com/dejabug/dejabug/internal/model"
)

// releaseBranches holds the usual names of the branches that a team shares.
var releaseBranches = []string{"main", "master", "trunk", "develop", "{release,releases,stable,maint}{,[-/_.0-9]*}", "*-stable",
	"{,v}[0-9]*.{x,[0-9]*}"}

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
		return len(policy.SharedBranches) > 0 && len(policy.TopicBranches) == 0 && !named(releaseBranches)
	}
	return r.Role == model.TopicBranch && !named(releaseBranches)
}

package source

import "testing"

func TestAMergeQueueRunIsOneOfItsPullRequest(t *testing.T) {
	var c Config
	c.URL = "https://github.example.com/api/v3"
	s, err := openActions(c, Env{})
	if err != nil {
		t.Fatal(err)
	}
	for branch, want := range map[string][2]string{
		"gh-readonly-queue/release/1.2/pr-34-0a1b2c3": {"release/1.2", "34"},
		"fix/pr-34-typo": {"fix/pr-34-typo", ""},
	} {
		g := s.(*actions).groupOf("acme/shop", actionsRun{Branch: branch})
		if got := [2]string{g.Branch, g.Change}; got != want {
			t.Errorf("%s: got branch and change %q, want %q", branch, got, want)
		}
	}
}

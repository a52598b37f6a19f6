package command

import "time"

// The limits. docs/slash-commands.md states them too.
const (
	maxBodyBytes = 1 << 20
	maxLineBytes = 1000
	maxLines     = 10

	// An author may write maxPerAuthor comments in authorPeriod, and everyone
	// together may have runs read again maxRescans times in rescanPeriod.
	maxPerAuthor = 20
	authorPeriod = 10 * time.Minute
	maxRescans   = 20
	rescanPeriod = time.Hour
	// A cycle looks up the rights of this many authors, and the rest wait.
	maxAuthors = 100

	// maxAge is the age beyond which a webhook is stale, and how far back a new database polls.
	maxAge = 24 * time.Hour
	// maxWait is how far back a poll catches up after a break, and how long a command waits for its tracker.
	maxWait = 7 * 24 * time.Hour
	// Polls overlap by this much, for indexes that lag and clocks that differ.
	pollOverlap = time.Hour
	// A command is remembered for longer than any poll reaches back.
	retention = maxWait + maxAge

	// Slack's own limits: on the age of a request, and on the life of its response_url.
	slackMaxAge  = 5 * time.Minute
	slackMaxWait = 30 * time.Minute

	// A cycle updates the comments on this many pull requests, and starts at most maxNewPulls of them.
	maxPulls    = 20
	maxNewPulls = 5
)

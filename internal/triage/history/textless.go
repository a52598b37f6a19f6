package history

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/present"
)

// addTextless gives a failed run with no failed test a placeholder hit, which counts if no error explains the run.
// Each job has one signature for its time-outs and one for the rest. They do not depend on the algorithm's version.
func (h *History) addTextless(r *Run) {
	if r.Result != model.Failed || r.Job == "" || r.FailedTests || r.MatchOnly || !r.LogsRead && !r.TimedOut {
		return
	}
	what, message := "unexplained", present.Unexplained
	if r.TimedOut {
		what, message = "timed out", present.TimedOut
	}
	sum := sha256.Sum256([]byte(what + "\x00" + r.Job))
	id := hex.EncodeToString(sum[:8])
	if h.Signatures[id] == nil {
		h.Signatures[id] = &Signature{Textless: true, Known: model.Known{
			Signature: fingerprint.Signature{ID: id, Kind: fingerprint.KindError, Text: message, Subject: r.Job, Vague: true},
			Example:   fingerprint.Failure{Kind: fingerprint.KindError, Subject: r.Job, Message: message, Cause: message, Signature: id},
		}}
	}
	hit := model.Hit{Signature: id, Kind: fingerprint.KindError, Subject: r.Job, File: r.Log, Rank: len(r.Hits) + 1}
	r.Textless = &Hit{&hit, r}
	h.insert(h.Signatures[id], r.Textless)
}

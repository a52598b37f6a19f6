package history

import (
	"crypto/sha256"
	"encoding/hex"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/present"
)

// addTextless gives a failed run with no failed test the hit that it counts as if no error explains it.
// Each job has one signature for its time-outs and one for the rest. They do not depend on the algorithm's version.
func (h *History) addTextless(r *Run) {
	if r.Result != model.Failed || r.Job == "" || r.FailedTests || r.MatchOnly || !r.LogsRead && !r.TimedOut {
		return
	}
	known := TextlessSignature(r.Job, r.TimedOut)
	id := known.Signature.ID
	if h.Signatures[id] == nil {
		h.Signatures[id] = &Signature{Textless: true, Known: known}
	}
	hit := model.Hit{Signature: id, Kind: fingerprint.KindError, Subject: r.Job, File: r.Log, Rank: len(r.Hits) + 1}
	r.Textless = &Hit{hit, r}
	h.Signatures[id].Hits = h.Signatures[id].Hits.insert(r.Textless)
}

// TextlessSignature returns the signature of a job's time-outs, or of its unexplained failures.
func TextlessSignature(job string, timedOut bool) model.Known {
	what, message := "unexplained", present.Unexplained
	if timedOut {
		what, message = "timed out", present.TimedOut
	}
	sum := sha256.Sum256([]byte(what + "\x00" + job))
	id := hex.EncodeToString(sum[:8])
	return model.Known{
		Signature: fingerprint.Signature{ID: id, Kind: fingerprint.KindError, Text: message, Subject: job, Vague: true},
		Example:   fingerprint.Failure{Kind: fingerprint.KindError, Subject: job, Message: message, Cause: message, Signature: id},
	}
}

package server

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"

	"github.com/dejabug/dejabug/internal/gate"
)

// apiGate judges a run by the snapshot, and stores nothing.
func apiGate(v *request) (any, error) {
	if v.r.ContentLength > gate.MaxBytes {
		return nil, &http.MaxBytesError{Limit: gate.MaxBytes}
	}
	if !v.gates.allow(v.visitor.Name) {
		return nil, v.gates.refuse(v.w, "this login has asked too often")
	}
	// A slow sender must not hold a slot.
	body, err := io.ReadAll(http.MaxBytesReader(v.w, v.r.Body, gate.MaxBytes))
	if err != nil {
		return nil, bodyError(err)
	}
	if !v.gates.acquire() {
		return nil, v.gates.refuse(v.w, "too many other runs are being judged")
	}
	defer v.gates.release()
	// Keys that this version does not know are left alone, since pipelines are often upgraded first.
	var run gate.Run
	if err = json.Unmarshal(body, &run); err == nil && run.Algorithm == "" {
		err = errors.New("it has no algorithm, so it is no run as dejabug gate sends it")
	}
	if err != nil {
		return nil, bodyError(err)
	}
	j := gate.Judge(run, v.tools.Fingerprinter, v.snapshot.Bugs)
	v.metrics.countJudgement(j)
	return j, nil
}

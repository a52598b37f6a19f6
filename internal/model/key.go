package model

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"

	"github.com/dejabug/dejabug/fingerprint"
)

// Key hashes text to a primary key, which any replica can compute without a query.
func Key(parts ...string) int64 {
	joined := make([]byte, 0, 2<<10) // holds most failures, and stays on the stack
	for _, part := range parts {
		joined = append(append(joined, part...), 0)
	}
	sum := sha256.Sum256(bytes.TrimSuffix(joined, []byte{0}))
	return int64(binary.BigEndian.Uint64(sum[:]) >> 1)
}

// HitOf returns a failure's place in its run, with the key of its text.
func HitOf(o *Occurrence) Hit {
	return Hit{
		Signature: o.Signature, Kind: o.Kind, Subject: o.Subject, File: o.File, Line: o.Line, EndLine: o.EndLine, Rank: o.Rank,
		Flaky: o.Flaky, Guess: o.Guess, Text: Key(o.Signature, string(o.Kind), o.Subject, o.Message, o.Cause, o.Path, o.Excerpt),
	}
}

// KnownOf signs an example again. The signature keeps the id that it is stored under.
func KnownOf(f *fingerprint.Fingerprinter, id string, example fingerprint.Failure) Known {
	signature := f.Sign(example)
	signature.ID = id
	return Known{Signature: signature, Example: example}
}

package synth

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	components = strings.Fields(`ledger router vault mailer indexer broker billing catalog gateway archive planner courier registry
		sampler tenant quota journal mirror roster beacon`)
	verbs = strings.Fields(`renew merge flush resolve compact replay rotate publish drain restore verify enqueue prune migrate
		attach evict seal rebuild`)
	objects = strings.Fields(`lease invoice segment manifest cursor snapshot receipt shard token digest bundle schedule profile
		voucher replica ticket batch channel`)
	reasons = []string{
		"still held by worker {id}", "checksum {hash} does not match the header", "version {n} is older than the stored one",
		"parent record {uuid} is missing", "queue was closed after {dur}", "duplicate key in partition {n}",
		"lock file {tmp} is owned by another process", "peer {ip} sent a truncated frame", "balance went negative on step {n}",
		"handler was registered twice", "schema has an unknown column", "clock moved backwards by {dur}",
		"buffer was reused before it was sent", "owner field is empty for request {uuid}", "entries arrived out of order at offset {n}",
	}
	vague = []string{"expected true, got false", "timed out after {dur}", "context deadline exceeded", "assertion failed"}

	lookAlikes = [][2]string{
		{"request {uuid} returned status 403", "request {uuid} returned status 503"},
		{"helper process {n} ended with exit code 2", "helper process {n} ended with exit code 137"},
		{"open {tmp}: permission denied", "open {tmp}: file exists"},
		{"worker {id} raised KeyError", "worker {id} raised TypeError"},
		{"the primary did not answer in {dur}", "the standby did not answer in {dur}"},
	}
	noises = []string{
		"failed to export traces to collector {ip}: exporter is shutting down",
		"could not load optional plugin gpu-probe: no such device",
		"cache restore failed for key deps-{hash}, continuing without it",
		"fatal: not a git repository (or any of the parent directories): .git",
		"cleanup of {tmp} failed: directory not empty",
		"unable to report coverage for build {n}: quota exhausted",
		"license server rejected heartbeat {uuid}, will retry",
		"failed to watch config map: the server closed the stream after {dur}",
	}
)

// message returns a specific cause that nothing else has.
func (w *World) message() string {
	return w.unique(func() string {
		return fmt.Sprintf("%s could not %s %s: %s", pick(w, components), pick(w, verbs), pick(w, objects), pick(w, reasons))
	})
}

// symbol returns a name for a compiler to miss.
func (w *World) symbol() string {
	return w.unique(func() string { return pick(w, verbs) + capital(pick(w, components)) + capital(pick(w, objects)) })
}

func (w *World) unique(invent func() string) string {
	for {
		if text := invent(); !w.said[text] {
			w.said[text] = true
			return text
		}
	}
}

func capital(word string) string { return strings.ToUpper(word[:1]) + word[1:] }

var volatile = regexp.MustCompile(`\{[a-z]+\}`)

// fill gives each volatile part of a text a new value.
func (w *World) fill(text string) string {
	return volatile.ReplaceAllStringFunc(text, func(part string) string {
		n := w.rng.IntN
		switch part {
		case "{id}":
			return fmt.Sprintf("w-%08x", w.rng.Uint32())
		case "{hash}":
			return fmt.Sprintf("%016x", w.rng.Uint64())
		case "{uuid}":
			return fmt.Sprintf("%08x-%04x-4%03x-a%03x-%012x", w.rng.Uint32(), n(1<<16), n(1<<12), n(1<<12), w.rng.Uint64()>>16)
		case "{ip}":
			return fmt.Sprintf("10.%d.%d.%d:%d", n(256), n(256), n(256), 30000+n(30000))
		case "{dur}":
			return fmt.Sprintf("%.2fs", w.between(0.01, 90))
		case "{secs}":
			return fmt.Sprintf("%.2f", w.between(0.01, 90))
		case "{tmp}":
			return fmt.Sprintf("/tmp/tmp%09d/data", n(1e9))
		case "{line}":
			return fmt.Sprint(20 + n(400))
		}
		return fmt.Sprint(1000 + n(90000))
	})
}

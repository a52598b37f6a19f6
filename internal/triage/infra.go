package triage

import (
	"regexp"
	"strings"
)

// infraFaults matches how operating systems, network stacks, registries and CI
// runners word their own faults.
var infraFaults = regexp.MustCompile(`(?i)` + strings.Join([]string{
	// The network.
	`connection (refused|reset|timed out)`, `no such host`, `no route to host`, `network is unreachable`, `i/o timeout`,
	`tls handshake timeout`, `could not resolve host`, `temporary failure (in name resolution|resolving)`, `name or service not known`,
	`\bE(CONNRESET|CONNREFUSED|TIMEDOUT|AI_AGAIN|NOTFOUND|HOSTUNREACH)\b`, `UnknownHostException`, `bad gateway`, `gateway time-?out`,
	// The disk and the machine.
	`no space left on device`, `disk quota exceeded`, `\bENOSPC\b`, `not enough space on the disk`, `input/output error`,
	`cannot allocate memory`, `DiskPressure`,
	// Registries and mirrors.
	`toomanyrequests`, `pull rate limit`, `ErrImagePull`, `ImagePullBackOff`, `(failed|unable) to pull`, `could not transfer artifact`,
	`hash sum mismatch`,
	// The runner.
	`runner .{0,80}(lost communication|shutdown signal)`, `runner system failure`, `job failed \(system failure\)`,
	`agent (was )?(lost|removed|went offline)`, `stopped hearing from agent`, `ChannelClosedException`, `\b(preempted|evicted)\b`,
	`cannot connect to the docker daemon`,
}, "|"))

// A test that cannot reach a server of its own has a bug of its own.
var loopback = regexp.MustCompile(`(?i)localhost|127\.0\.0\.\d|\[::1\]`)

// infrastructure reports whether a bug's message tells of a fault of the network, a disk, a registry or the runner.
func (p *Planner) infrastructure(b *bug) bool {
	message := b.anchor.Example.Message
	return p.infra.get(message, func() bool { return infraFaults.MatchString(message) && !loopback.MatchString(message) })
}

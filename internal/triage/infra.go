package triage

import (
	"regexp"
	"strings"
)

// infraFaults holds how operating systems, network stacks, registries and CI runners word their own faults.
var infraFaults = []struct {
	sort  string
	words *regexp.Regexp
}{
	{"the network", anyOf(
		`connection (refused|reset|timed out)`, `no such host`, `no route to host`, `network is unreachable`, `i/o timeout`,
		`tls handshake timeout`, `(could not|unable to) resolve host`, `temporary failure (in name resolution|resolving)`,
		`name or service not known`, `nodename nor servname`, `failed to lookup address`, `\bdns (error|lookup failed|resolution failed)`,
		`\bE(CONNRESET|CONNREFUSED|TIMEDOUT|AI_AGAIN|NOTFOUND|HOSTUNREACH|NETUNREACH)\b`, `(UnknownHost|NoRouteToHost)Exception`,
		`bad gateway`, `gateway time-?out`,
		// A registry that is down and the way to it that is down look alike.
		`toomanyrequests`, `pull rate limit`, `ErrImagePull`, `ImagePullBackOff`, `(failed|unable) to pull`, `could not transfer artifact`,
		`hash sum mismatch`)},
	{"the machine", anyOf(
		`no space left on device`, `disk quota exceeded`, `\bENOSPC\b`, `not enough space on the disk`, `input/output error`,
		`cannot allocate memory`, `DiskPressure`)},
	{"the runner", anyOf(
		`runner .{0,80}(lost communication|shutdown signal)`, `runner system failure`, `job failed \(system failure\)`,
		`agent (was )?(lost|removed|went offline)`, `stopped hearing from agent`, `ChannelClosedException`, `\b(preempted|evicted)\b`,
		`cannot connect to the docker daemon`)},
}

func anyOf(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)` + strings.Join(patterns, "|"))
}

// A test that cannot reach a server of its own has a bug of its own.
var loopback = regexp.MustCompile(`(?i)localhost|127\.0\.0\.\d|\[::1\]`)

// infraSort says which part of the infrastructure a message tells of, if any.
func (p *Planner) infraSort(message string) string {
	return p.infra.get(message, func() string {
		for _, fault := range infraFaults {
			if fault.words.MatchString(message) && !loopback.MatchString(message) {
				return fault.sort
			}
		}
		return ""
	})
}

// infrastructure reports whether a bug's message tells of a fault of the network, a disk, a registry or the runner.
func (p *Planner) infrastructure(b *bug) bool { return p.infraSort(b.anchor.Example.Message) != "" }

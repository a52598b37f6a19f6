// Package infra recognises faults of the infrastructure by their messages.
package infra

import (
	"regexp"
	"strings"

	"github.com/dejabug/dejabug/internal/memo"
)

// faults holds how operating systems, network stacks, registries and CI runners word their own faults.
var faults = []struct {
	part  string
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

// A Classifier caches its answers. It is ready to use as it is, and safe for concurrent use.
type Classifier struct{ parts memo.Cache[string, string] }

// Part names the part of the infrastructure whose fault a message reports, if any.
func (c *Classifier) Part(message string) string {
	return c.parts.Get(message, func(string) string {
		for _, fault := range faults {
			if fault.words.MatchString(message) && !loopback.MatchString(message) {
				return fault.part
			}
		}
		return ""
	})
}

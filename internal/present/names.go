package present

import "github.com/dejabug/dejabug/fingerprint"

// Kind names a kind of failure.
func Kind(kind fingerprint.Kind) string {
	switch kind {
	case fingerprint.KindTest:
		return "Test failure"
	case fingerprint.KindCrash:
		return "Crash"
	case fingerprint.KindBuild:
		return "Build failure"
	case fingerprint.KindEvent:
		return "Cluster event"
	default:
		return "Error"
	}
}

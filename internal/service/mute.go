package service

import "time"

// MuteEnd returns when a mute of the given length ends.
func MuteEnd(now time.Time, length time.Duration) time.Time {
	return now.Add(length).UTC().Truncate(time.Second)
}

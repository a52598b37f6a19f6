package service

import "time"

// MuteEnd returns when a mute of the given length ends. For no length that is the zero time, which means never.
func MuteEnd(now time.Time, length time.Duration) time.Time {
	if length == 0 {
		return time.Time{}
	}
	return now.Add(length).UTC().Truncate(time.Second)
}

//go:build unix

package local

import "golang.org/x/sys/unix"

// writable says why no file can be made in dir, without making one.
func writable(dir string) error { return unix.Access(dir, unix.W_OK|unix.X_OK) }

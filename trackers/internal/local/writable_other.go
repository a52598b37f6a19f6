//go:build !unix

package local

import "os"

// writable says why dir cannot be reached. Only a write would tell more here.
func writable(dir string) error {
	_, err := os.Stat(dir)
	return err
}

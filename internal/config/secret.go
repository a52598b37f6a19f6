package config

import (
	"fmt"
	"os"
	"strings"
)

// A Secret says where a secret is kept: the pair of keys KEY_env and KEY_file.
type Secret struct {
	Key, Env, File string
}

// Given reports whether the config names a place for the secret.
func (s Secret) Given() bool { return s.Env != "" || s.File != "" }

// Read returns the secret as it is now, or "" if none is given.
func (s Secret) Read() (string, error) {
	switch {
	case s.File != "":
		data, err := os.ReadFile(s.File)
		if err != nil {
			return "", fmt.Errorf("%s_file: %w", s.Key, err)
		}
		value := strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff"))
		if value == "" {
			return "", fmt.Errorf("%s_file: %s is empty; put the secret in it", s.Key, s.File)
		}
		return value, nil
	case s.Env != "":
		value := strings.TrimSpace(os.Getenv(s.Env))
		if value == "" {
			return "", fmt.Errorf("%s_env: the variable %s is not set; export it, or use %s_file", s.Key, s.Env, s.Key)
		}
		return value, nil
	}
	return "", nil
}

package setting

import (
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
)

// A Secret says where a secret is kept: the pair of keys KEY_env and KEY_file.
type Secret struct {
	Key, Env, File string
	// Section is the path of the section that has the keys. Only [Secrets] sets it.
	Section string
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

// Secrets returns the secrets that a section names, at any depth.
func Secrets(section any) []Secret { return secretsIn(reflect.ValueOf(section), "") }

func secretsIn(v reflect.Value, path string) (secrets []Secret) {
	switch v = reflect.Indirect(v); v.Kind() {
	case reflect.Slice:
		for i := range v.Len() {
			secrets = append(secrets, secretsIn(v.Index(i), Index(path, i))...)
		}
	case reflect.Struct:
		for _, f := range Fields(v.Type()) {
			value := v.FieldByIndex(f.Index)
			if key, ok := strings.CutSuffix(f.Key, "_env"); ok {
				file := v.FieldByName(strings.TrimSuffix(f.Name, "Env") + "File")
				secrets = append(secrets, Secret{key, value.String(), file.String(), path})
			}
			secrets = append(secrets, secretsIn(value, Join(path, f.Key))...)
		}
	}
	return slices.DeleteFunc(secrets, func(s Secret) bool { return !s.Given() })
}

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/config"
)

// An input is what one argument of explain or diff held.
type input struct {
	fingerprint.Log
	name string
	// files says where each failure is from, if the input is a whole run.
	files map[fingerprint.Failure]string
}

// place returns where a failure is, in the form that editors open.
func (in *input) place(failure fingerprint.Failure) string {
	file, ok := in.files[failure]
	if !ok {
		file = in.name
	}
	if failure.Member != "" {
		file += "!" + failure.Member
	}
	return fmt.Sprintf("%s:%d", file, failure.Line)
}

// readInputs reads each argument: a file, "-", a run's folder or a run's web address.
func (a *app) readInputs(ctx context.Context, f *fingerprint.Fingerprinter, cfg *config.Config, args ...string) ([]*input, error) {
	var inputs []*input
	for i, arg := range args {
		if arg == "-" && slices.Contains(args[:i], arg) {
			return nil, usagef("standard input can be read only once")
		}
		in, err := a.readInput(ctx, f, cfg, arg)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, in)
	}
	return inputs, nil
}

func (a *app) readInput(ctx context.Context, f *fingerprint.Fingerprinter, cfg *config.Config, arg string) (*input, error) {
	if arg == "-" {
		return a.readStream(ctx, f, "standard input", func() (io.ReadCloser, error) { return io.NopCloser(a.in), nil })
	}
	if _, err := statArgument(arg); err != nil {
		return nil, err
	}
	return a.readStream(ctx, f, arg, func() (io.ReadCloser, error) { return os.Open(arg) })
}

func statArgument(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, usagef("%s: no such file or folder", path)
	}
	return info, err
}

// readStream gives up when ctx ends, though opening or reading a pipe may block for ever.
func (a *app) readStream(ctx context.Context, f *fingerprint.Fingerprinter, name string, open func() (io.ReadCloser, error)) (*input, error) {
	in := &input{name: name}
	done := make(chan error, 1)
	go func() {
		r, err := open()
		if err != nil {
			done <- err
			return
		}
		defer r.Close()
		if in.Log, err = f.Read(r); err != nil {
			in.Warnings = append(in.Warnings, err.Error())
		}
		done <- nil
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		for _, warning := range in.Warnings {
			a.warnf("%s: %s", name, warning)
		}
		return in, err
	}
}

// A finding is the best-ranked failure with a signature, and how often that is in the input.
type finding struct {
	fingerprint.Failure
	times int
}

func distinct(failures []fingerprint.Failure) []finding {
	var findings []finding
	at := map[string]int{}
	for _, failure := range failures {
		i, seen := at[failure.Signature]
		if !seen {
			i, at[failure.Signature] = len(findings), len(findings)
			findings = append(findings, finding{Failure: failure})
		}
		findings[i].times++
	}
	return findings
}

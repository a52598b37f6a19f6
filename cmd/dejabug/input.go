package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/dejabug/dejabug/fingerprint"
	"github.com/dejabug/dejabug/internal/config"
	"github.com/dejabug/dejabug/internal/ingest"
	"github.com/dejabug/dejabug/internal/model"
)

// An input is what one argument of explain or diff held.
type input struct {
	fingerprint.Log
	name string
	// files says where each failure is from, if the input is a whole run.
	files map[fingerprint.Failure]string
}

// location returns where a failure is, in the form that editors open.
func (in *input) location(failure fingerprint.Failure) string {
	file, ok := in.files[failure]
	if !ok {
		file = in.name
	}
	if failure.Member != "" {
		file += "!" + failure.Member
	}
	return fmt.Sprintf("%s:%d", file, failure.Line)
}

// readInputs reads each argument by the rules of the config at path: a file, "-", a run's folder or a run's web address.
func (con *console) readInputs(ctx context.Context, path string, args ...string) (*fingerprint.Fingerprinter, []*input, error) {
	f, cfg, err := loadRules(path)
	if err != nil {
		return nil, nil, err
	}
	inputs := make([]*input, len(args))
	for i, arg := range args {
		if arg == "-" && slices.Contains(args[:i], arg) {
			return nil, nil, usagef("standard input can be read only once")
		}
		if inputs[i], err = con.readInput(ctx, f, cfg, arg); err != nil {
			return nil, nil, err
		}
	}
	return f, inputs, nil
}

func (con *console) readInput(ctx context.Context, f *fingerprint.Fingerprinter, cfg *config.Config, arg string) (*input, error) {
	if arg == "-" {
		return con.readStream(ctx, f, "standard input", func() (io.ReadCloser, error) { return io.NopCloser(con.in), nil })
	}
	if strings.HasPrefix(arg, "https://") || strings.HasPrefix(arg, "http://") {
		outcome, warnings, err := ingest.URL(ctx, f, arg, cfg.Sources)
		con.warnAll(warnings)
		if errors.Is(err, ingest.ErrUnknownURL) {
			err = usageError{err}
		}
		// The run's own address, unlike the argument, holds no login.
		return inputOf(cmp.Or(outcome.Run.URL, outcome.Run.Name), []model.Outcome{outcome}), err
	}
	info, err := statArgument(arg)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		outcomes, err := con.readPaths(ctx, f, []string{arg})
		return inputOf(arg, outcomes), err
	}
	return con.readStream(ctx, f, arg, func() (io.ReadCloser, error) { return os.Open(arg) })
}

// inputOf joins runs, such as the jobs of one workflow run, keeping the failures in the order of their ranks.
func inputOf(name string, outcomes []model.Outcome) *input {
	in := &input{name: name, files: map[fingerprint.Failure]string{}}
	in.Passed = len(outcomes) > 0
	var all []model.Occurrence
	for _, o := range outcomes {
		passed := o.Run.Result == model.Passed
		in.Passed = in.Passed && passed
		for _, x := range o.Failures {
			in.files[x.Failure] = x.File
			if passed && x.Kind != fingerprint.KindTest && x.Kind != fingerprint.KindCrash {
				in.Noise = append(in.Noise, x.Failure)
			} else {
				all = append(all, x)
			}
		}
	}
	slices.SortStableFunc(all, func(a, b model.Occurrence) int { return cmp.Compare(a.Rank, b.Rank) })
	for _, x := range all {
		in.Failures = append(in.Failures, x.Failure)
	}
	return in
}

func statArgument(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, usagef("%s: no such file or folder", path)
	}
	return info, err
}

type opener func() (io.ReadCloser, error)

// readStream gives up when ctx ends, though opening or reading a pipe may block for ever.
func (con *console) readStream(ctx context.Context, f *fingerprint.Fingerprinter, name string, open opener) (*input, error) {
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
			con.warnf("%s: %s", name, warning)
		}
		return in, err
	}
}

// A distinctFailure is the best-ranked failure with a signature, and how often that is in the input.
type distinctFailure struct {
	fingerprint.Failure
	times int
}

func distinct(failures []fingerprint.Failure) []distinctFailure {
	var unique []distinctFailure
	at := map[string]int{}
	for _, failure := range failures {
		i, seen := at[failure.Signature]
		if !seen {
			i, at[failure.Signature] = len(unique), len(unique)
			unique = append(unique, distinctFailure{Failure: failure})
		}
		unique[i].times++
	}
	return unique
}

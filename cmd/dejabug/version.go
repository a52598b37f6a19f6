package main

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// release is set by the linker in a release build.
var release string

func version() string {
	var module string
	if info, ok := debug.ReadBuildInfo(); ok {
		module = info.Main.Version
	}
	return cmp.Or(release, module, "(devel)")
}

func versionCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print the version of dejabug and of its fingerprints",
		Args:  argCount(0, 0),
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		f, _, err := loadRules("")
		if err != nil {
			return err
		}
		v := struct {
			Version      string `json:"version"`
			Fingerprints string `json:"fingerprints"`
			Go           string `json:"go"`
			Platform     string `json:"platform"`
		}{version(), f.Version(), runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH}
		if *asJSON {
			return con.out.JSON(v)
		}
		con.out.Linef("dejabug %s (fingerprints %s, %s, %s)", v.Version, v.Fingerprints, v.Go, v.Platform)
		return nil
	}
	return cmd
}

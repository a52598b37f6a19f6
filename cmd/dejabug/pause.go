package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/dejabug/dejabug/internal/app"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/present"
)

func pauseCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pause",
		Short: "Stop all writes to trackers; runs are still read",
		Long: `Stop all writes to trackers until "dejabug resume". Runs are still read. The pause
is kept in the database, so it holds for every process that shares that.`,
		Example: "  dejabug pause",
	}
	author := authorFlag(cmd)
	return con.setPauseCommand(cmd, func() model.Pause { return model.Pause{Author: author(), At: time.Now().UTC()} })
}

func resumeCommand(con *console) *cobra.Command {
	cmd := &cobra.Command{Use: "resume", Short: "Let writes go on after a pause", Example: "  dejabug resume"}
	return con.setPauseCommand(cmd, func() model.Pause { return model.Pause{} })
}

// setPauseCommand gives cmd the body that sets the wanted pause. It needs no tracker's secret.
func (con *console) setPauseCommand(cmd *cobra.Command, wanted func() model.Pause) *cobra.Command {
	path, asJSON := configFlag(cmd), jsonFlag(cmd)
	cmd.Args = argCount(0, 0)
	cmd.RunE = withApp(path, app.Open, func(cmd *cobra.Command, a *app.App, _ []string) error {
		pause, err := a.Store.Pause(cmd.Context())
		if err != nil {
			return err
		}
		want := wanted()
		changed := pause.At.IsZero() != want.At.IsZero()
		if changed {
			pause = want
			if err := a.Store.SetPause(cmd.Context(), pause); err != nil {
				return err
			}
		}

		switch paused := !pause.At.IsZero(); {
		case *asJSON:
			return con.out.JSON(struct {
				Paused bool `json:"paused"`
				model.Pause
			}{paused, pause})
		case paused:
			con.out.Linef("%s", present.PauseSwitched(pause))
			con.suggest("To go on", "resume"+configArgument(*path))
		case changed:
			con.out.Linef("%s", present.PauseSwitched(pause))
		default:
			con.out.Linef("Writes were not paused.")
		}
		return nil
	})
	return cmd
}

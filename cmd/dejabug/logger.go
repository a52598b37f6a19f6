package main

import (
	"context"
	"log/slog"
	"slices"

	"github.com/dejabug/dejabug/internal/terminal"
)

// logger returns a log for a person who is waiting for a command: no times, and the form of other diagnostics.
func (con *console) logger() *slog.Logger { return slog.New(plainHandler{to: con.err}) }

type plainHandler struct {
	to    *terminal.Printer
	attrs []slog.Attr
}

func (plainHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }

func (h plainHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return plainHandler{h.to, slices.Concat(h.attrs, attrs)}
}

func (h plainHandler) WithGroup(string) slog.Handler { return h }

func (h plainHandler) Handle(_ context.Context, r slog.Record) error {
	label := terminal.Dim.Of("note: ")
	switch {
	case r.Level >= slog.LevelError:
		label = terminal.Red.Of("error: ")
	case r.Level >= slog.LevelWarn:
		label = terminal.Yellow.Of("warning: ")
	}
	spans := []terminal.Span{label, terminal.Plain.Of(r.Message)}
	for _, attr := range slices.AppendSeq(slices.Clip(h.attrs), r.Attrs) {
		spans = append(spans, terminal.Dim.Of("  "+attr.String()))
	}
	h.to.Line(spans...)
	return nil
}

package process

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// TestMain lets the test binary play the two programs that the tests send signals to.
func TestMain(m *testing.M) {
	switch os.Args[min(1, len(os.Args)-1)] {
	case "wrap":
		r, _ := Command{Args: os.Args[2:], Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Log: io.Discard}.Run()
		fmt.Println("interrupted:", r.Interrupted)
		os.Exit(r.Status)
	case "count":
		signals := make(chan os.Signal, 8)
		signal.Notify(signals, forwarded...)
		fmt.Println("ready")
		for wait := time.Minute; ; wait = 300 * time.Millisecond {
			select {
			case sig := <-signals:
				fmt.Println(sig)
			case <-time.After(wait):
				os.Exit(9)
			}
		}
	}
	for _, sig := range forwarded {
		if signal.Ignored(sig) { // As under nohup. A child would ignore it too, unless this process handles it.
			signal.Notify(make(chan os.Signal, 1), sig)
		}
	}
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A wrapped is a command that runs below [Command.Run], in a session of its own.
type wrapped struct {
	*exec.Cmd
	out      *bufio.Reader
	keyboard *os.File
}

// wrap returns once the command has printed a line.
func wrap(t *testing.T, terminal bool, args ...string) wrapped {
	t.Helper()
	w := wrapped{Cmd: exec.CommandContext(t.Context(), os.Args[0], append([]string{"wrap"}, args...)...)}
	w.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: terminal}
	if terminal {
		w.keyboard, w.Stdin = openTerminal(t)
	}
	out, err := w.StdoutPipe()
	check(t, err)
	check(t, w.Start())
	w.out = bufio.NewReader(out)
	_, err = w.out.ReadString('\n')
	check(t, err)
	return w
}

func (w wrapped) end() string {
	rest, _ := io.ReadAll(w.out)
	_ = w.Wait()
	return fmt.Sprintf("%sstatus %d", rest, w.ProcessState.ExitCode())
}

func openTerminal(t *testing.T) (keyboard, tty *os.File) {
	t.Helper()
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	check(t, err)
	check(t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	n, err := unix.IoctlGetUint32(int(keyboard.Fd()), unix.TIOCGPTN)
	check(t, err)
	tty, err = os.OpenFile(fmt.Sprint("/dev/pts/", n), os.O_RDWR|syscall.O_NOCTTY, 0)
	check(t, err)
	t.Cleanup(func() { keyboard.Close(); tty.Close() })
	return keyboard, tty
}

func TestEachSignalArrivesOnce(t *testing.T) {
	for _, sig := range forwarded {
		for _, how := range []string{"process", "group", "process under a terminal", "group under a terminal"} {
			t.Run(fmt.Sprint(sig, " to the ", how), func(t *testing.T) {
				t.Parallel()
				w := wrap(t, strings.HasSuffix(how, "terminal"), os.Args[0], "count")
				target := w.Process.Pid
				if strings.HasPrefix(how, "group") {
					target = -target
				}
				check(t, syscall.Kill(target, sig.(syscall.Signal)))
				if got, want := w.end(), sig.String()+"\ninterrupted: true\nstatus 9"; got != want {
					t.Errorf("got %q, want %q", got, want)
				}
			})
		}
	}
}

func TestKeyboard(t *testing.T) {
	w := wrap(t, true, "sh", "-c", `echo ready; read -r line </dev/tty; echo "$line"; exec "$0" count`, os.Args[0])
	for _, step := range [][2]string{{"typed\n", "typed\n"}, {"", "ready\n"}, {"\x03", "interrupt\n"}} {
		_, err := w.keyboard.WriteString(step[0])
		check(t, err)
		if got, _ := w.out.ReadString('\n'); got != step[1] {
			t.Fatalf("after %q got %q", step[0], got)
		}
	}
	if got := w.end(); got != "interrupted: true\nstatus 9" {
		t.Errorf("got %q", got)
	}
}

func TestChildrenEndWithTheJob(t *testing.T) {
	for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		fifo := t.TempDir() + "/fifo"
		check(t, syscall.Mkfifo(fifo, 0o600))
		w := wrap(t, false, "sh", "-c", `echo ready; sleep 100 >"$0" & wait`, fifo)
		held, err := os.Open(fifo)
		check(t, err)
		check(t, w.Process.Signal(sig))
		check(t, held.SetReadDeadline(time.Now().Add(time.Minute)))
		if _, err := io.ReadAll(held); err != nil {
			t.Errorf("the command's child outlives %v: %v", sig, err)
		}
		held.Close()
		if got := w.end(); sig == syscall.SIGTERM && got != "interrupted: true\nstatus 143" {
			t.Errorf("got %q", got)
		}
	}
}

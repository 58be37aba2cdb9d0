//go:build unix

package process

import (
	"os/exec"
	"syscall"
)

// start gives the command a process group of its own, which Ctrl-C at the terminal does not reach.
func start(cmd *exec.Cmd) (endAll func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	endWithParent(cmd.SysProcAttr)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return func() { _ = cmd.Cancel() }, cmd.Start() // it fails if none is left
}

// Package process runs a command so that neither it nor anything that it starts is left running afterwards.
package process

import (
	"errors"
	"os/exec"
	"runtime"
	"time"
)

// Run runs a command that was made with a context. When it ends, or the context does, all its children are ended too.
func Run(cmd *exec.Cmd) error {
	runtime.LockOSThread() // Linux ends the command with the thread that started it
	defer runtime.UnlockOSThread()
	cmd.WaitDelay = 250 * time.Millisecond // for a child that holds the output open
	endAll, err := start(cmd)
	if err != nil {
		return err
	}
	defer endAll()
	if err := cmd.Wait(); !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return nil
}

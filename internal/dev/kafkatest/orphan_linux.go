package kafkatest

import (
	"os/exec"
	"syscall"
)

// dieWithParent stops the process even if a test panics or is killed.
func dieWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}

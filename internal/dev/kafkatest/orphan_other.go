//go:build !linux

package kafkatest

import "os/exec"

// dieWithParent has no equivalent here: only Close stops the process.
func dieWithParent(*exec.Cmd) {}

//go:build unix

// Command meter stands in for the provider's binary. It runs the real one, and
// writes that process's peak memory in bytes, and its CPU in nanoseconds, to a new file.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"syscall"
)

func main() {
	// The file is made first, so that a provider that is killed leaves an empty one.
	reading, err := os.CreateTemp(os.Getenv("SHARE_METER_READINGS"), "peak-")
	if err != nil {
		log.Fatal(err)
	}
	provider := exec.Command(os.Getenv("SHARE_METER_PROVIDER"))
	provider.Stdin, provider.Stdout, provider.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := provider.Run(); err != nil {
		log.Fatal(err)
	}

	peak := provider.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	if _, err := fmt.Fprint(reading, peak, int64(provider.ProcessState.UserTime()+provider.ProcessState.SystemTime())); err != nil {
		log.Fatal(err)
	}
}

// Package partitiondtest runs a real server for a test.
package partitiondtest

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// Start runs partitiond with extra flags until the test ends, and returns its address. The program
// is in the directory that the environment's PARTITIOND_BIN names, or else on the PATH.
func Start(t testing.TB, flags ...string) string {
	t.Helper()
	// The test's own directory can outgrow the 107 bytes of a socket's path.
	directory, err := os.MkdirTemp("", "partitiond-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(directory) })
	socket := filepath.Join(directory, "api.sock")
	start(t, "unix", socket, append([]string{"--listen", "unix:" + socket}, flags...))
	return "unix:" + socket
}

// StartTCP is [Start] on a loopback port, which TLS needs.
func StartTCP(t testing.TB, flags ...string) string {
	t.Helper()
	address := freeAddress(t)
	start(t, "tcp", address, append([]string{"--listen", address}, flags...))
	return address
}

func start(t testing.TB, network, address string, flags []string) {
	t.Helper()
	program := filepath.Join(os.Getenv("PARTITIOND_BIN"), "partitiond")
	server := exec.CommandContext(t.Context(), program, append(flags, "--metrics-listen", freeAddress(t))...)
	var log strings.Builder
	server.Stderr = &log
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		server.Wait()
		close(exited)
	}()
	t.Cleanup(func() { <-exited })
	for {
		if probe, err := net.Dial(network, address); err == nil {
			probe.Close()
			return
		}
		select {
		case <-exited:
			t.Fatalf("partitiond did not start:\n%s", &log)
		case <-time.After(5 * time.Millisecond):
		}
	}
}

func freeAddress(t testing.TB) string {
	probe, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer probe.Close()
	return probe.Addr().String()
}

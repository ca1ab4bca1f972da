// Command terraform-provider-share is a Terraform provider for the offsets of
// Kafka share groups.
package main

import (
	"flag"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"terraform.local/kafka/terraform-provider-share/internal/handshake"
	"terraform.local/kafka/terraform-provider-share/internal/provider"
)

// The build stamps these in.
var (
	version = "dev"
	address = provider.Address
)

func main() {
	debug := flag.Bool("debug", false, "wait for a debugger such as delve, and print how to attach Terraform")
	flag.Parse()

	if err := provider.LimitFrameworkLogs(); err != nil {
		log.Fatal(err)
	}

	if os.Getenv("GOGC") == "" {
		paceCollections()
	}

	if err := serve(*debug); err != nil {
		log.Fatal(err)
	}
}

func serve(isDebugged bool) error {
	newServer := func() tfprotov6.ProviderServer { return provider.NewServer(version) }
	if isDebugged {
		return tf6server.Serve(address, newServer, tf6server.WithManagedDebug())
	}
	outliveSIGTERM()
	return handshake.Serve(address, newServer)
}

// outliveSIGTERM leaves the signal to Terraform, as go-plugin does with Ctrl-C.
// timeout(1) and CI runners send it to both. Terraform then stops the provider and
// saves what it returns, which a provider that had died in mid-write could not.
func outliveSIGTERM() {
	terraform, signals := os.Getppid(), make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM)
	go func() {
		for range signals {
			if os.Getppid() != terraform {
				os.Exit(1) // Nobody is left to stop it.
			}
		}
	}()
}

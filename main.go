// Command terraform-provider-share is a Terraform provider for the offsets of
// Kafka share groups.
package main

import (
	"flag"
	"log"
	"runtime"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"terraform.local/kafka/terraform-provider-share/internal/provider"
)

// version is stamped in by the build.
var version = "dev"

func main() {
	debug := flag.Bool("debug", false, "wait for a debugger such as delve, and print how to attach Terraform")
	flag.Parse()

	if err := provider.LimitFrameworkLogs(); err != nil {
		log.Fatal(err)
	}

	// Go collects garbage each time the heap doubles, and the framework makes much
	// of it on a small heap. This block, never touched, makes the heap count as larger.
	ballast := make([]byte, 32<<20)
	defer runtime.KeepAlive(ballast)

	var options []tf6server.ServeOpt
	if *debug {
		options = append(options, tf6server.WithManagedDebug())
	}
	newServer := func() tfprotov6.ProviderServer { return provider.NewServer(version) }
	if err := tf6server.Serve(provider.Address, newServer, options...); err != nil {
		log.Fatal(err)
	}
}

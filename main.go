// Command terraform-provider-share is a Terraform provider for the offsets of
// Kafka share groups.
package main

import (
	"context"
	"flag"
	"log"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"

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
	options := providerserver.ServeOpts{Address: provider.Address, Debug: *debug}
	if err := providerserver.Serve(context.Background(), provider.New(version), options); err != nil {
		log.Fatal(err)
	}
}

package provider_test

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"

	"terraform.local/kafka/terraform-provider-share/internal/provider"
)

func TestTheProviderWorksUnderTheFrameworksOrdinaryServer(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 100)
	config := s.pinned(shiftBack, "").ReadFile("main.tf") + s.named(`
		data "share_group_offsets" "test" {
		  groups     = { GROUP = {} }
		  depends_on = [share_group_offset_reset.test]
		}`)
	start := tfjsonpath.New("results").AtMapKey(s.group).AtMapKey("partitions").AtMapKey(s.orders + ":0").AtMapKey("start_offset")

	resource.Test(t, resource.TestCase{
		ProtoV6ProviderFactories: map[string]func() (tfprotov6.ProviderServer, error){"share": providerserver.NewProtocol6WithError(provider.New("test"))},
		Steps: []resource.TestStep{{
			Config:            s.config("") + config,
			ConfigStateChecks: []statecheck.StateCheck{statecheck.ExpectKnownValue("data.share_group_offsets.test", start, knownvalue.Int64Exact(70))},
		}},
	})
}

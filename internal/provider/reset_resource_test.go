package provider_test

import (
	"testing"

	"github.com/hashicorp/terraform-plugin-testing/helper/resource"
	"github.com/hashicorp/terraform-plugin-testing/knownvalue"
	"github.com/hashicorp/terraform-plugin-testing/plancheck"
	"github.com/hashicorp/terraform-plugin-testing/statecheck"
	"github.com/hashicorp/terraform-plugin-testing/terraform"
	"github.com/hashicorp/terraform-plugin-testing/tfjsonpath"
	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/kafkatest"
)

func TestAResetReplaysExactlyOnce(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 0)
	s.kafka.Consume(t, s.group, s.orders, 100)
	key := s.orders + ":0"
	config := s.config(resetBlock(`topics = { ORDERS = { offsets = { 0 = 40 } } }`))

	resource.Test(t, resource.TestCase{
		ProtoV6ProviderFactories: inProcess,
		Steps: []resource.TestStep{
			{
				Config: config,
				ConfigPlanChecks: resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{
					plancheck.ExpectUnknownValue(resetAddress, tfjsonpath.New("outcomes")),
				}},
				ConfigStateChecks: []statecheck.StateCheck{
					statecheck.ExpectKnownValue(resetAddress, tfjsonpath.New("complete"), knownvalue.Bool(true)),
					statecheck.ExpectKnownValue(resetAddress, tfjsonpath.New("outcomes").AtMapKey(key), knownvalue.StringExact("succeeded")),
					statecheck.ExpectKnownValue(resetAddress, tfjsonpath.New("start_offsets").AtMapKey(key), knownvalue.Int64Exact(40)),
					statecheck.ExpectKnownValue(resetAddress, tfjsonpath.New("previous_offsets").AtMapKey(key), knownvalue.Int64Exact(100)),
				},
			},
			{
				PreConfig: func() {
					require.Equal(t, kafkatest.Received{key: kafkatest.Span(40, 99)}, s.kafka.Drain(t, s.group, s.orders, 60))
				},
				Config:           config,
				ConfigPlanChecks: resource.ConfigPlanChecks{PreApply: []plancheck.PlanCheck{plancheck.ExpectEmptyPlan()}},
			},
		},
		CheckDestroy: func(*terraform.State) error {
			s.expectWrites(counts{"ORDERS:0": 1})
			return nil
		},
	})
}

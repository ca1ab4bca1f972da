package offsetcsv_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/offsetcsv"
)

func TestAnotherGroupsOffsetsAndADamagedFirstRowAreNeverPassedOver(t *testing.T) {
	const offsets = `"offsets":[{"topic":"orders","partition":0,"offset":42}]`
	for text, want := range map[string]string{
		`{"groups":[{"name":"audit",` + offsets + `},{"name":"billing","offsets":[]}]}`: "audit",
		`{"group":{"id":"audit"},` + offsets + `}`:                                      "audit",
		"billing orders 0 -\nbilling orders 1 7":                                        "damaged row",
		"Orders 0 -\nOrders 1 7":                                                        "damaged row",
		"Orders:0:\nOrders:1:7":                                                         "damaged row",
	} {
		_, err := offsetcsv.Parse(text, "billing", 100)
		require.ErrorContains(t, err, want, text)
	}
}

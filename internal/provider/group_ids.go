package provider

import (
	"fmt"
	"strconv"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"golang.org/x/text/unicode/norm"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/status"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// unnameable returns an error for each listed ID that a result cannot have. Anyone who
// can consume can make one, and it must not spoil the others' results.
//
// Terraform normalises Unicode in every string. So two IDs can become one key, and where
// an ID is to be given back to Kafka, even one alone becomes another group's.
func unnameable(ids []string, mustRoundTrip bool) kafka.Failures {
	failures, sharing := kafka.Failures{}, map[string]int{}
	for _, id := range ids {
		sharing[norm.NFC.String(id)]++
	}
	for _, id := range ids {
		err := names.ValidateGroupID(id)
		if normal := norm.NFC.String(id); sharing[normal] > 1 || mustRoundTrip && normal != id {
			err = fmt.Errorf("in Terraform, which normalises Unicode, %+q cannot be told from the same name in another form: delete or rename one", id)
		}
		if err != nil {
			failures[id] = &status.Error{Code: status.InvalidGroupID, Message: wording.Sentence(err)}
		}
	}
	return failures
}

// byNormalID keys results as Terraform will. Those that then share a key have one error.
func byNormalID[V any](groups map[string]V, value func(id string) tftypes.Value) attributes {
	values := make(attributes, len(groups))
	for _, id := range sortedKeys(groups) {
		values[norm.NFC.String(id)] = value(id)
	}
	return values
}

// quoteID spells out an ID that Terraform would print as another.
func quoteID(id string) string {
	if !norm.NFC.IsNormalString(id) {
		return strconv.QuoteToASCII(id)
	}
	return strconv.Quote(id)
}

package wording

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
)

func TestATargetIsSpelledAsAConfigurationHasIt(t *testing.T) {
	for want, target := range map[string]request.Target{
		`to = "earliest"`: {Kind: request.ToEarliest},
		`to_offset = 0`:   {Kind: request.ToOffset},
		`to_datetime = "2026-03-01T04:30:00.25Z"`: {Kind: request.ToTime, Number: 1772339400250},
		`by_duration = "1h30m0s"`:                 {Kind: request.ByDuration, Number: 5_400_000},
		`shift_by = -30`:                          {Kind: request.ShiftBy, Number: -30},
		`from_group = "old"`:                      {Kind: request.FromGroup, Group: "old"},
		`undo = ""`:                               {Kind: request.Undo},
		`delete = true`:                           {Kind: request.Delete},
	} {
		assert.Equal(t, want, describeTarget(target))
	}
}

func TestTotalsClaimNoMoreThanWasMeasured(t *testing.T) {
	exactly60, blurred := place.Range{Least: 60, Most: 60}, place.Range{Least: 5, Most: 9}
	for want, total := range map[string]reset.Tally{
		"60 to replay, 0 to skip":                                     {Entries: 2, Distance: place.Distance{Replayed: exactly60}},
		"60 to replay, up to 9 to skip":                               {Entries: 2, Distance: place.Distance{Replayed: exactly60, Skipped: blurred}},
		"60 to replay, 0 to skip, with 1 of 2 partitions not counted": {Entries: 2, Unmeasured: 1, Distance: place.Distance{Replayed: exactly60}},
		"the records cannot be counted":                               {Entries: 2, Unmeasured: 2},
	} {
		assert.Equal(t, want, tallied(total))
	}
}

func TestAFailureIsToldByItsCause(t *testing.T) {
	for want, err := range map[string]error{
		`Grant the provider's principal DESCRIBE on topic "orders".`: fmt.Errorf("reading: %w", denied),
		"Kafka did not answer within 2m0s":                           fmt.Errorf("reading: %w", context.DeadlineExceeded),
		"Terraform was interrupted.":                                 context.Canceled,
		"A quota held back the records of orders:3":                  kafka.Starved{Partition: orders3, IsThrottled: true},
		"The log was truncated to offset 7":                          kafka.ShortLog{End: 7},
		"Anything else.":                                             errors.New("anything else"),
	} {
		assert.Contains(t, Failure(err, 2*time.Minute), want)
	}
}

func TestALongListIsCutAndCounted(t *testing.T) {
	for letters, want := range map[string]string{
		"a":            "a",
		"abcdefghij":   "a, b, c, d, e, f, g, h, i, j",
		"abcdefghijkl": "a, b, c, d, e, f, g, h, i, j and 2 more",
	} {
		assert.Equal(t, want, List(strings.Split(letters, "")))
	}
}

func TestANameCannotLeaveItsCodeSpan(t *testing.T) {
	for name, want := range map[string]string{
		"@team <b>": "`@team <b>`",
		"a`b":       "`` a`b ``",
		"``":        "``` `` ```",
		" a":        "`  a `",
		"a\n# b":    "`\"a\\n# b\"`",
	} {
		assert.Equal(t, want, code(name))
	}
}

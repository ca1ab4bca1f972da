package run_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"terraform.local/kafka/terraform-provider-share/internal/run"
)

func TestWhenAnUpdateIsDue(t *testing.T) {
	for name, c := range map[string]struct {
		standing run.Standing
		want     bool
	}{
		"finished":                         {run.Standing{}, false},
		"finished, with a journal to fill": {run.Standing{MayLearn: true}, false},
		"edited":                           {run.Standing{AsksMore: true, Continues: true}, true},
		"a retry is pending":               {run.Standing{HasWorkLeft: true, Continues: true}, true},
		"a hold fails each apply":          {run.Standing{HasHolds: true}, true},
		"a hold that is gone on from":      {run.Standing{HasHolds: true, Continues: true}, false},
		"a hold that may have been lifted": {run.Standing{HasHolds: true, Continues: true, MayLearn: true}, true},
	} {
		assert.Equal(t, c.want, c.standing.IsDue(), name)
	}
}

func TestWhenAnApplyFailsAndWhenItsStateIsSaved(t *testing.T) {
	for name, c := range map[string]struct {
		applied          run.Applied
		isError, isSaved bool
	}{
		"a success":                  {run.Applied{HasState: true, HasWritten: true}, false, true},
		"nothing was needed":         {run.Applied{HasState: true}, false, true},
		"refused by the check":       {run.Applied{HasFailed: true}, true, false},
		"refused by Kafka":           {run.Applied{HasState: true, HasFailed: true}, true, false},
		"written in part":            {run.Applied{HasState: true, HasFailed: true, HasWritten: true}, true, true},
		"lapsed":                     {run.Applied{HasState: true, HasFailed: true, Continues: true}, false, true},
		"refused, and may not lapse": {run.Applied{HasFailed: true, Continues: true}, true, false},
	} {
		assert.Equal(t, c.isError, c.applied.IsError(), name)
		assert.Equal(t, c.isSaved, c.applied.IsWorthSaving(), name)
	}
}

//go:build kafka

package provider_test

import (
	"fmt"
	"testing"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

func TestACopyIsExactWhereEachAlterRaisesTheEpoch(t *testing.T) {
	t.Parallel()
	// No release before 4.3, where a group starts at epoch 0, has such alters.
	version := max(kafkatest.VersionFromEnv(), kafkatest.DefaultVersion)
	s := storyOn(t, kafkatest.New(t, kafkatest.Options{Version: version, AltersRaiseEpoch: true})).oneBehind()
	source := s.group
	s.group += "-new"
	s.reset(fmt.Sprintf("all_topics = { from_group = %q }\ncreate_group = true", source)).Apply().Exits(0)
	s.expectUnfinished([]int64{137})
}

package offsetcsv

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The package is frozen, so a name may leave this expression and none may join it.
func TestTheNamesOfColumnsAreFrozen(t *testing.T) {
	require.Equal(t, `^(?:(?:share|consumer)?(group)(?:id|name)?|(?:kafka)?(topic)(?:name)?|`+
		`(?:kafka)?(partition)(?:id|number|no|index)?|(?:kafka|new|start|target|current|committed)?(offset))s?$`, columnNames.String())
	for role, names := range map[string][]string{
		"group":     {"GROUP", "Group ID", "group_name", "share-group", "consumerGroupId", "groups"},
		"topic":     {"TOPIC", "Topic Name", "kafka_topic", "topics"},
		"partition": {"PARTITION", "partition_id", "Partition No.", "partitionNumber", "partition index", "kafka_partition"},
		"offset":    {"OFFSET", "NEW-OFFSET", "START-OFFSET", "CURRENT-OFFSET", "Committed Offset", "target_offset", "kafka_offset", "offsets"},
		"":          {"END OFFSET", "LOG-END-OFFSET", "LOG-START-OFFSET", "PREVIOUS-OFFSET", "old offset", "position", "LAG", "CONSUMER-ID", "id", "name"},
	} {
		for _, name := range names {
			assert.Equal(t, role, roleOf(name), name)
		}
	}
}

func TestATableOfSpacesIsNeverReadFromTheWrongColumn(t *testing.T) {
	for text, want := range map[string]string{
		"TOPIC   PARTITION  CURRENT OFFSET  END OFFSET  LAG\norders  0          42              100         58":         `line 2: "CURRENT OFFSET" in the header could be one column or two`,
		"TOPIC   PARTITION  CURRENT OFFSET  LAG  CLIENT\norders  0          42              58   my app":                `"CURRENT OFFSET" in the header`,
		"TOPIC NAME  PARTITION  OFFSET  LAG\norders      0          42      58":                                         `"TOPIC NAME" in the header`,
		"TOPIC PARTITION CURRENT OFFSET END OFFSET LAG\norders 0 42 100 58":                                             "the header has 7 words and this row 5",
		"LAST SEEN  TOPIC   PARTITION  OFFSET  LAG\ntoday      2024    0          42      58":                           "the header has 6 words and this row 5",
		"TOPIC   PARTITION  CURRENT-OFFSET  LOG-END-OFFSET  LAG\norders  0                          100             58": "the header has 5 words and this row 4",
	} {
		_, err := Parse(text, "billing", 100)
		assert.ErrorContains(t, err, want, text)
	}
	for _, text := range []string{
		"TOPIC   PARTITION  CURRENT-OFFSET  LOG-END-OFFSET  LAG  MEMBER-ID\norders  0          42              100             58",
		"TOPIC\tPARTITION\tCURRENT OFFSET\tEND OFFSET\norders\t0\t42\t100",
		"TOPIC,PARTITION,CURRENT OFFSET,END OFFSET\norders,0,42,100",
		"TOPIC   PARTITION OFFSET\norders  0         42",
	} {
		offsets, err := Parse(text, "billing", 100)
		require.NoError(t, err, text)
		assert.Equal(t, Offsets{"orders": {0: 42}}, offsets, text)
	}
}

package backup_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/acknowledge"
	"terraform.local/kafka/terraform-provider-share/internal/backup"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

func fixture(t *testing.T) string {
	text, err := os.ReadFile("testdata/format-1.json")
	require.NoError(t, err)
	return string(text)
}

func TestFormat1IsReadAndWrittenAsItIsPinned(t *testing.T) {
	for _, text := range []string{fixture(t), "\ufeff" + strings.ReplaceAll(fixture(t), "\n", "\r\n")} {
		d, err := backup.Decode(text)
		require.NoError(t, err)
		holed, plain := d.Groups["billing-workers"][names.Partition("orders", 0)], d.Groups["billing-workers"][names.Partition("orders", 1)]
		require.Equal(t, acknowledge.Spans{{First: 138, Last: 139}, {First: 150, Last: 299}}, holed.Finished())
		require.Equal(t, time.Date(2026, 12, 24, 13, 5, 0, 250e6, time.UTC), holed.Time)
		require.Equal(t, backup.Partition{Offset: new(int64(0))}, plain)
		require.Empty(t, plain.Finished())

		again, err := d.Encode()
		require.NoError(t, err)
		require.JSONEq(t, fixture(t), again)
	}
}

func TestNoBeginningOfABackupPassesForOne(t *testing.T) {
	whole := strings.TrimSpace(fixture(t))
	for length := range len(whole) {
		_, err := backup.Decode(whole[:length])
		require.ErrorContains(t, err, "cut short", length)
	}
}

func TestADamagedBackupIsRefusedWithTheCause(t *testing.T) {
	for edit, want := range map[[2]string]string{
		{`"format": 1`, `"format": 2, "groups": 7`}:   "upgrade the provider",
		{`"format": 1,`, ``}:                          "lacks its format",
		{`"backup": "terraform-provider-share",`, ``}: "not a backup",
		{`{ "offset": 0 }`, `{}`}:                     `at orders:1 of group "billing-workers": it has no offset`,
		{`"offset": 0`, `"offset": "0"`}:              "damaged",
		{`"orders:1"`, `"orders:2"`}:                  "do not have that partition",
		{`"unfinished": "137,140-149",`, ``}:          "do not start at its offset",
		{`140-149`, `149-140`}:                        "not a span",
		{fixture(t), "billing,orders,0,42\n"}:         "not JSON",
	} {
		_, err := backup.Decode(strings.Replace(fixture(t), edit[0], edit[1], 1))
		require.ErrorContains(t, err, want, edit)
	}
}

func TestWhatIsWithinTheLimitsIsReadBack(t *testing.T) {
	d, err := backup.Decode(fixture(t))
	require.NoError(t, err)
	d.Topics["orders"] = backup.Topic{ID: "id", Partitions: 21}
	partitions := map[names.Key]backup.Partition{}
	for number := range int32(backup.MaxPartitions / backup.MaxGroups) {
		partitions[names.Partition("orders", number)] = d.Groups["billing-workers"][names.Partition("orders", 0)]
	}
	clear(d.Groups)
	for i := range backup.MaxGroups {
		d.Groups[fmt.Sprint("a\r\n", i)] = partitions
	}
	text, err := d.Encode()
	require.NoError(t, err)
	require.Greater(t, len(text), 8<<20)
	read, err := backup.Decode(text)
	require.NoError(t, err)
	require.Len(t, read.Groups["a\r\n9999"], 20)

	_, err = backup.Decode(strings.Replace(text, `"groups":{`, `"groups":{"one more":{},`, 1))
	require.ErrorContains(t, err, "the limit is 10000")
	require.ErrorContains(t, backup.CheckSize(1, backup.MaxPartitions+1), "over 200000 partitions")
}

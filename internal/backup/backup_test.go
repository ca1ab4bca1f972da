package backup_test

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/backup"
	"terraform.local/kafka/terraform-provider-share/internal/marks"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
)

var first, second = names.Partition("orders", 0), names.Partition("orders", 1)

func fixture(t *testing.T, format int) string {
	text, err := os.ReadFile(fmt.Sprintf("testdata/format-%d.json", format))
	require.NoError(t, err)
	return string(text)
}

func withoutChecksum(text string) string {
	return regexp.MustCompile(`"checksum": ?"[^"]*",`).ReplaceAllString(text, "")
}

func decode(t *testing.T, text string) backup.Document {
	d, err := backup.Decode(text)
	require.NoError(t, err)
	return d
}

func TestFormat1IsTranslated(t *testing.T) {
	d := decode(t, fixture(t, 1))
	require.Equal(t, marks.Saved{
		Resume: marks.Edge{Offset: 137}, Frontier: marks.Edge{Offset: 300}, Finished: place.Spans{{First: 138, Last: 139}, {First: 150, Last: 299}},
		Marks: []marks.Mark{{Offset: 137, Time: time.Date(2026, 12, 24, 13, 5, 0, 250e6, time.UTC).UnixMilli()}},
	}, d.Saved("billing-workers", first))
	require.Equal(t, marks.Saved{}, d.Saved("billing-workers", second))
	require.Nil(t, d.Groups["billing-workers"].Settings)
	require.JSONEq(t, fixture(t, 1), string(d.Identity()))

	inexact := decode(t, strings.Replace(fixture(t, 1), `"repeats_by_time": 152`, `"repeats_by_time": 160`, 1))
	require.EqualValues(t, 8, inexact.Saved("billing-workers", first).Hidden)
}

func TestFormat2IsReadAndWrittenAsItIsPinned(t *testing.T) {
	d := decode(t, fixture(t, 2))
	frontier := marks.Edge{Offset: 250, Below: marks.Record{Offset: 249, Time: 1798117505500}}
	require.Equal(t, marks.Saved{
		Resume: marks.Edge{Offset: 137, Below: marks.Record{Offset: 136, Time: 1798117500250}}, Frontier: frontier, LogStart: 100,
		Finished: place.Spans{{First: 138, Last: 139}, {First: 150, Last: 249}},
		Marks:    []marks.Mark{{Offset: 135, Time: 1798117500250, TimeBefore: 1798117500100}},
	}, d.Saved("billing-workers", first))
	require.Equal(t, marks.Saved{HadNoOffset: true}, d.Saved("billing-workers", second))
	require.Equal(t, marks.Saved{Resume: frontier, Hidden: 12, LogStart: 100, Marks: []marks.Mark{
		{Offset: 250, Time: 1798117505600, TimeBefore: 1798117505500}, {Offset: 230, Time: 1798117504000, TimeBefore: 1798117505000, Overtaken: 1},
	}}, d.Saved("search-indexers", first))
	require.Equal(t, map[string]string{"share.isolation.level": "read_committed"}, d.Groups["billing-workers"].Settings)
	require.Nil(t, d.Groups["search-indexers"].Settings)

	again, err := d.Encode()
	require.NoError(t, err)
	require.JSONEq(t, fixture(t, 2), again)
}

func TestHowABackupIsSavedDoesNotChangeItsMeaning(t *testing.T) {
	for format := 1; format <= 2; format++ {
		text := fixture(t, format)
		var keys map[string]json.RawMessage
		require.NoError(t, json.Unmarshal([]byte(text), &keys))
		sorted, err := json.MarshalIndent(keys, "", "\t")
		require.NoError(t, err)
		for _, variant := range []string{"\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), "\n" + text + "\n\n", string(sorted), withoutChecksum(text)} {
			require.Equal(t, decode(t, text).Identity(), decode(t, variant).Identity())
		}
	}
}

func TestNoBeginningOfABackupPassesForOne(t *testing.T) {
	for format := 1; format <= 2; format++ {
		whole := strings.TrimSpace(fixture(t, format))
		for length := 1; length < len(whole); length++ {
			_, err := backup.Decode(whole[:length])
			require.ErrorContains(t, err, "cut short", length)
		}
	}
}

func TestNoChangedDigitPasses(t *testing.T) {
	whole := fixture(t, 2)
	for _, at := range regexp.MustCompile(`[0-9]`).FindAllStringIndex(whole, -1) {
		for _, digit := range strings.Replace("0123456789", whole[at[0]:at[1]], "", 1) {
			_, err := backup.Decode(whole[:at[0]] + string(digit) + whole[at[1]:])
			require.Error(t, err, "%c at byte %d", digit, at[0])
		}
	}
}

func TestAnEditCountsOnceTheChecksumIsDeleted(t *testing.T) {
	edited := strings.Replace(fixture(t, 2), `"frontier": 250`, `"frontier": 290`, 1)
	_, err := backup.Decode(edited)
	require.ErrorContains(t, err, `If you meant the change, delete the "checksum" field`)

	d := decode(t, withoutChecksum(edited))
	require.Equal(t, marks.Edge{Offset: 290}, d.Saved("billing-workers", first).Frontier)
	require.NotEqual(t, decode(t, fixture(t, 2)).Identity(), d.Identity())
}

func TestABackupThatContradictsItselfIsRefusedWithoutItsChecksumToo(t *testing.T) {
	type edits = map[[2]string]string
	ofBoth := edits{
		{`"format": `, `"format": 3`}:                 "upgrade the provider",
		{`"format": `, `"format": -`}:                 "lacks its format",
		{`"backup": "terraform-provider-share",`, ``}: "not a backup",
		{`"offset": 0`, `"frontier": 0`}:              `at orders:1 of group "billing-workers": it has no offset`,
		{`"offset": 0`, `"offset": "0"`}:              `"offset" must be a whole number, and is a JSON string`,
		{`"137,140-149"`, `137`}:                      `"unfinished" must be a string, and is a JSON number`,
		{`"partitions": 2`, `"partitions": 1`}:        "do not have that partition",
		{`"unfinished": "137,140-149",`, ``}:          "do not start at its offset",
		{`140-149`, `149-140`}:                        "not a span",
		{`140-149`, `140-349`}:                        `an unfinished offset at or past its "frontier"`,
		{`"topics": {`, `"topics" {`}:                 "damaged at byte",
	}
	ofFormat2 := edits{
		{`"frontier": 250`, `"frontier": 350`}:                           `its "frontier", 350, is past the log's end, 300`,
		{`, "frontier": 250`, ``}:                                        `an unfinished offset at or past its "frontier"`,
		{`"no_offset"`, `"no_ofset"`}:                                    `unknown field "no_ofset"`,
		{`"offset": 135`, `"offset": 138`}:                               `its "mark" for offset 137 is not a valid checkpoint`,
		{`"offset": 136`, `"offset": 137`}:                               "is not a lower offset",
		{`"offset": 230`, `"offset": 290`}:                               `its "ladder" has an invalid checkpoint at offset 290`,
		{`, "time_before": 1798117500100`, ``}:                           `its "mark" for offset 137 is not a valid checkpoint`,
		{`"time_before": 1798117500100`, `"time_before": 1798117500250`}: `its "mark" for offset 137 is not a valid checkpoint`,
	}
	expect := func(format int, all edits) {
		for edit, want := range all {
			_, err := backup.Decode(strings.Replace(withoutChecksum(fixture(t, format)), edit[0], edit[1], 1))
			require.ErrorContains(t, err, want, "%q in format %d", edit, format)
			require.NotContains(t, err.Error(), "unmarshal")
		}
	}
	expect(1, ofBoth)
	expect(2, ofBoth)
	expect(2, ofFormat2)
}

func TestAFileThatIsNoBackupIsRefusedWithTheCause(t *testing.T) {
	text, err := decode(t, fixture(t, 2)).Encode()
	require.NoError(t, err)
	const wrapped, notRaw = "other text around the backup", "saved without -raw"
	for file, want := range map[string]string{
		"":                                    "is empty",
		"billing,orders,0,42\n":               "and not csv",
		`{"version": 4}`:                      "not a backup",
		"<<EOT\n" + text + "\nEOT\n":          notRaw,
		"backup = <<EOT\n" + text + "\nEOT\n": notRaw,
		strconv.Quote(text):                   notRaw,
		`{"backup": {"value": ` + strconv.Quote(text) + `}}`:      notRaw,
		"[command]terraform-bin output -raw backup\n" + text:      wrapped,
		text + "::debug::Terraform exited with code 0.\n":         wrapped,
		"Warning: No outputs found\n\nThe state file has none.\n": "and so no backup",
	} {
		_, err := backup.Decode(file)
		require.ErrorContains(t, err, want, file)
	}
}

func TestWhatIsWithinTheLimitsIsReadBack(t *testing.T) {
	d := decode(t, fixture(t, 2))
	d.Topics["orders"] = backup.Topic{ID: "id", Partitions: 21}
	group := backup.Group{Partitions: map[names.Key]backup.Partition{}}
	for number := range int32(backup.MaxPartitions / backup.MaxGroups) {
		key := names.Partition("orders", number)
		d.Logs[key], group.Partitions[key] = d.Logs[first], d.Groups["billing-workers"].Partitions[first]
	}
	clear(d.Groups)
	for i := range backup.MaxGroups {
		d.Groups[fmt.Sprint("a\r\n", i)] = group
	}
	text, err := d.Encode()
	require.NoError(t, err)
	require.Greater(t, len(text), 8<<20)
	require.Len(t, decode(t, text).Groups["a\r\n9999"].Partitions, 20)

	_, err = backup.Decode(strings.Replace(text, `"groups":{`, `"groups":{"one more":{},`, 1))
	require.ErrorContains(t, err, "the limit is 10000")
	require.ErrorContains(t, backup.CheckSize(1, backup.MaxPartitions+1), "over 200000 partitions")
}

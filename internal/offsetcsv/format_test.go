package offsetcsv_test

import (
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/offsetcsv"
)

func TestWhateverIsWrittenReadsBackTheSame(t *testing.T) {
	random := rand.New(rand.NewPCG(18, 1))
	name := func(validate func(string) error, parts ...string) (text string) {
		for validate(text) != nil {
			text = ""
			for range 1 + random.IntN(3) {
				text += parts[random.IntN(len(parts))]
			}
		}
		return text
	}
	topicParts := []string{"total", "sum", "topic", "partition", "offset", "group", "orders", "0", "1", "234", "1e5", "-", ".", "_"}
	groupParts := append([]string{
		"billing", "Billing", "**", "#", "sep=", "```", ",", ";", "|", ":", " ", "\t", "\n", "\r", "\r\n", `"`, "'", `="`, `\`, "\ufeff", "\x1a", "é", "支",
		"=", "+", "@", "'=", "[", "{", "}", "[0] offset ", "10:00:01",
	}, topicParts...)

	for range 5000 {
		written, wanted := map[string]map[names.Key]int64{}, map[string]offsetcsv.Offsets{}
		for range 1 + random.IntN(3) {
			group := name(names.ValidateGroupID, groupParts...)
			written[group], wanted[group] = map[names.Key]int64{}, offsetcsv.Offsets{}
			for range 1 + random.IntN(3) {
				topic, partition, offset := name(names.ValidateTopic, topicParts...), random.Int32N(3), []int64{0, 117, 234, math.MaxInt64}[random.IntN(4)]
				if wanted[group][topic] == nil {
					wanted[group][topic] = map[int32]int64{}
				}
				written[group][names.Partition(topic, partition)], wanted[group][topic][partition] = offset, offset
			}
		}
		for group, want := range wanted {
			for _, text := range []string{offsetcsv.Format(written[group]), offsetcsv.FormatGroups(written)} {
				got, err := offsetcsv.Parse(text, group, maxRows)
				require.NoError(t, err, "group %q in %q", group, text)
				require.Equal(t, want, got, "group %q in %q", group, text)
			}
		}
	}
}

func TestAnIDThatLooksLikeAFormulaStaysText(t *testing.T) {
	at := func(offset int64) map[names.Key]int64 {
		return map[names.Key]int64{names.Partition("orders", 0): offset}
	}
	groups := map[string]map[names.Key]int64{"=a": at(1), "'=a": at(2), "+b": at(3), "-c": at(4), "@d,e": at(5), "\t=f": at(6), "g;=1": at(7), "'h": at(8)}

	text := offsetcsv.FormatGroups(groups)

	require.Equal(t, []string{
		"\"'\t=f\",orders,0,6", `"'=a",orders,0,2`, `'h,orders,0,8`, `'+b,orders,0,3`, `'-c,orders,0,4`,
		`"''=a",orders,0,1`, `"'@d,e",orders,0,5`, `"g;=1",orders,0,7`, "",
	}, strings.Split(text, "\n"))
	for group, offsets := range groups {
		read, err := offsetcsv.Parse(text, group, maxRows)
		require.NoError(t, err)
		require.Equal(t, offsetcsv.Offsets{"orders": {0: offsets[names.Partition("orders", 0)]}}, read, group)
	}
}

// In the fixture, the nth group has partition n of orders at offset 100+n.
func TestABackupOfReleaseF096eb6KeepsItsMeaning(t *testing.T) {
	text, err := os.ReadFile("testdata/backup-f096eb6.csv")
	require.NoError(t, err)
	for n, group := range []string{
		"billing", "Billing", "**billing**", "=a", "'=a", "''=a", "'+b", "-c", "@d,e", "#ops", "#topic;partition;offset;", "[{", "a;1;2", "a\tb", "x\r\ny", "x\ny", " z", "10:00:01",
	} {
		offsets, err := offsetcsv.Parse(string(text), group, maxRows)
		require.NoError(t, err, group)
		require.Equal(t, offsetcsv.Offsets{"orders": {int32(n): int64(100 + n)}}, offsets, group)
	}
}

func TestARollbackWhoseLastTopicIsNamedTotalIsRead(t *testing.T) {
	text := offsetcsv.Format(map[names.Key]int64{names.Partition("orders", 0): 42, names.Partition("total", 0): 42})
	for _, saved := range []string{text, strings.TrimSpace(text), text + "\n", "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n")} {
		offsets, err := offsetcsv.Parse(saved, "billing", maxRows)
		require.NoError(t, err)
		require.Equal(t, offsetcsv.Offsets{"orders": {0: 42}, "total": {0: 42}}, offsets)
	}
}

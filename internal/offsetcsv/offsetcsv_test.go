package offsetcsv_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/offsetcsv"
)

const maxRows = 10_000

var notices = strings.Repeat("\nWarn: Partition 7 from topic orders is empty. Falling back to latest known offset.\n", 60) +
	"[2026-12-24 10:00:01,123] WARN [AdminClient clientId=a] Connection to node -1 (kafka/10.0.0.1:9092) failed, \"retrying\n" +
	"2026-12-24T10:00:01,123Z main ERROR No configuration was found\n" +
	"\tretries = 2147483647\nPartitions 1, 2 and 3 are empty\n"

// spellings all say that orders:0 is at 42 and orders:1 at 84, for group "billing".
var spellings = map[string]string{
	"three columns":                 "orders,0,42\norders,1,84\n\n",
	"four columns":                  "billing,orders,0,42\naudit,orders,0,7\nbilling,orders,1,84\n\n",
	"rpk":                           "orders 0 42\norders 1 84",
	"aligned with spaces":           "  orders   0\t42  \n  orders   1   84\n",
	"aligned with tabs":             "orders\t\t0\t42\norders\t1\t\t84\n",
	"Windows":                       "\ufefforders,0,42\r\norders,1,84\r\n",
	"carriage returns":              "orders,0,42\rorders,1,84\r",
	"semicolons":                    "orders;0;42\norders;1;84\n",
	"tabs":                          "billing\torders\t0\t42\nbilling\torders\t1\t84\n",
	"separator hint":                "\ufeffsep=;\r\norders;0;42\r\norders;1;84\r\n",
	"quotes and padding":            "\"orders\" , \"0\" , \"42\" \n 'orders',\u00a01,=\"84\"\n",
	"blank rows":                    "\n,,\norders,0,42\n \n\"\",,\norders,1,84\n,,\n",
	"trailing columns":              "orders,0,42,,\norders,1,84,\n",
	"leading column":                ",orders,0,42\n,orders,1,84\n",
	"header":                        "Topic,Partition,Offset\norders,0,42\norders,1,84\n",
	"reordered header":              "offset,Group ID,partition,topic\n42,billing,0,orders\n7,audit,0,orders\n84,billing,1,orders\n",
	"header in a comment":           "# topic offset partition\norders,42,0\norders,84,1\n",
	"extra columns":                 ",topic,partition,offset,note\n0,orders,0,42,\"two\nlines\"\n1,orders,1,84\n",
	"joined files":                  "topic,partition,offset\norders,0,42\n\ufefftopic,partition,offset\norders,1,84\n",
	"the CLI's table":               "\nGROUP    TOPIC   PARTITION  NEW-OFFSET\nbilling  orders  0          42\nbilling  orders  1          84\n",
	"titles":                        "Replay for INC 4312,,\nExported,2026-12-24,\n\norders,0,42\norders,1,84\n",
	"title with commas":             "Offsets of billing, before the deploy, from staging\norders,0,42\norders,1,84\n",
	"title about columns":           "Offsets by topic and partition\norders 0 42\norders 1 84\n",
	"title with a date":             "Offsets exported 24 December 2026\norders 0 42\norders 1 84\n",
	"comments":                      "# it's \"urgent\norders,0,42\n#orders,2,9\norders,1,84\n",
	"Markdown fences":               "```csv\norders,0,42\norders,1,84\n```\n",
	"a repeated row":                "orders,0,42\norders,1,84\norders,0,42\n",
	"decimals that are zero":        "orders;0.0;42.0\norders;1;84,00\n",
	"kafka-get-offsets.sh":          "SLF4J: No binding found\n10:00:01.123 [main] WARN the broker is slow\norders:0:42\norders:1:84\n",
	"tabs, then spaces":             "orders\t0\t42\norders 1 84\n",
	"tabs and spaces in a row":      "billing\torders\t0\t42\nbilling orders\t1\t84\n",
	"a title above tabs":            "Report 2026\norders\t0\t42\norders\t1\t84\n",
	"a comment puts the topic last": "#offset,partition,topic\n42,0,orders\n84,1,orders\n",
	"a Markdown table":              "| topic | partition | offset |\n|---|--:|--:|\n| orders | 0 | 42 |\n| orders | 1 | 84 |\n",
	"a time as a title":             "10:00:01\norders,0,42\norders,1,84\n",
	"notices above an export":       notices + "orders,0,42\norders,1,84\n\n",
	"notices above groups":          notices + "billing,orders,0,42\nbilling,orders,1,84\n\n",
	"notices above a table":         notices + "\nGROUP TOPIC PARTITION NEW-OFFSET\nbilling orders 0 42\nbilling orders 1 84\n",
	"notices above colons":          notices + "orders:0:42\norders:1:84\n",
	"a separator for each row":      "orders;0;42\norders,1,84\n",
	"a title with two column names": "Kafka topic offsets export\n# check topic offsets first\norders,0,42\norders,1,84\n",
	"numbers above a header":        "Report,2026\n\ntopic,partition,offset\norders,0,42\norders,1,84\n",
	"a group between marks":         "'billing',orders,0,42\n'billing',orders,1,84\n'audit',orders,1,7\n",
	"kcat":                          "orders [0] offset 42\r\norders [1] offset 84\r\n",
	"kcl":                           `[{"topic":"orders","partition":0,"offset":42},{"topic":"orders","partition":1,"offset":84}]`,
	"JSON in a fence":               "```json\n" + `[{"topic":"orders","partition":0,"offset":42},{"topic":"orders","partition":1,"offset":84}]` + "\n```\n",
	"Kafka Connect": `{"offsets": [
		{"partition": {"kafka_partition": 0, "kafka_topic": "orders"}, "offset": {"kafka_offset": 42}},
		{"partition": {"kafka_partition": 1, "kafka_topic": "orders"}, "offset": {"kafka_offset": 84}}]}`,
	"JSON from Windows": "\ufeff[\r\n  {\"Topic\": \"orders\", \"Partition\": \"0\", \"Offset\": 42.0}\r\n]\r\n" + `[{"topic":"orders","partition":1,"offset":84}]`,
	"JSON lines with groups": `{"group":"billing","topic":"orders","partition":0,"offset":42,"replicas":[1,2],"old":{"offset":1}}
		{"group":"audit","topic":"orders","partition":0,"offset":7}
		{"group":"billing","topic":"orders","partition":1,"offset":84,"note":null}`,
	"JSON with the group and topic outside": `[{"group_id":"audit","offsets":[{"topic":"orders","partition":0,"offset":7}]},
		{"group_id":"billing","topic":"orders","partitions":[{"partition":0,"offset":42},{"partition":1,"offset":84}]}]`,
	"leading zeros": "orders,00,042\norders,01,+84\n",
}

func TestEverySpellingReadsLikeTheCleanFile(t *testing.T) {
	for name, text := range spellings {
		t.Run(name, func(t *testing.T) {
			offsets, err := offsetcsv.Parse(text, "billing", maxRows)
			require.NoError(t, err)
			require.Equal(t, offsetcsv.Offsets{"orders": {0: 42, 1: 84}}, offsets)
		})
	}
}

func TestOffsetsAreExact(t *testing.T) {
	for text, want := range map[string]int64{
		"orders,0,9007199254740993":                                  1<<53 + 1,
		`{"topic":"orders","partition":0,"offset":9007199254740993}`: 1<<53 + 1,
		"orders,0,9223372036854775807":                               math.MaxInt64,
		`orders,0,"1,000"`:                                           1000,
		`orders,0,"1,234.00"`:                                        1234,
		"orders;0;1.234.567":                                         1234567,
		"orders;0;1\u202f234":                                        1234,
		"orders;0;1'234":                                             1234,
		"orders 0 1,234,567":                                         1234567,
	} {
		offsets, err := offsetcsv.Parse(text, "billing", maxRows)
		require.NoError(t, err, text)
		require.Equal(t, offsetcsv.Offsets{"orders": {0: want}}, offsets, text)
	}
}

func TestNamesThatLookLikeSomethingElseStayNames(t *testing.T) {
	for _, c := range []struct{ text, group, topic string }{
		{"2024,0,42", "billing", "2024"},
		{"007,0,42", "billing", "007"},
		{"1e5,0,42", "billing", "1e5"},
		{"billing,2024,0,42", "billing", "2024"},
		{"billing,2026-12-24,0,42", "billing", "2026-12-24"},
		{"billing,0,42", "billing", "billing"},
		{"7,8,0,42", "7", "8"},
		{"group,topic,0,42", "group", "topic"},
		{"total,0,42", "billing", "total"},
		{"offsets,0,42", "billing", "offsets"},
		{"\"eu, west\",orders,0,42\neu,orders,0,7", "eu, west", "orders"},
		{"eu,west;orders;0;42", "eu,west", "orders"},
		{"eu;1;2,orders,0,42", "eu;1;2", "orders"},
		{"eu west,orders,0,42", "eu west", "orders"},
		{"\"\"\"eu\"\"\",orders,0,42\neu,orders,0,7", `"eu"`, "orders"},
		{"\"\"\"eu\"\"\",orders,0,7\n\" eu\",orders,0,8\neu,orders,0,42", "eu", "orders"},
		{"\" eu\",orders,0,42\neu,orders,0,7", " eu", "orders"},
		{"#ops,orders,0,42", "#ops", "orders"},
	} {
		offsets, err := offsetcsv.Parse(c.text, c.group, maxRows)
		require.NoError(t, err, c.text)
		require.Equal(t, offsetcsv.Offsets{c.topic: {0: 42}}, offsets, c.text)
	}
}

var refusals = map[string]string{
	"":                 "the text has no offsets",
	"\ufeff\r\n,,\r\n": "the text has no offsets",
	`{"offsets": []}`:  "the text has no offsets",

	`[{"topic":"orders","partition":0,"offset":42},{"topic":"ord`:                                       "the JSON is damaged or cut short",
	`[{"topic":"orders","partition":0,"offset":42}] and more`:                                           "the JSON is damaged or cut short",
	`[{"topic":"orders","partition":0,"offset":42}, 84]`:                                                "entry 2: there is no topic",
	"// saved today\n" + `[{"topic":"orders","partition":0,"offset":42}]`:                               "invalid character '/'",
	`[{"topic":"orders","offset":42}]`:                                                                  "entry 1: there is no partition",
	`[{"topic":"orders","partition":0,"offset":null}]`:                                                  "entry 1: the offset is blank",
	`[{"topic":"orders","partition":0,"offset":-1}]`:                                                    `entry 1: offset "-1" is negative`,
	`[{"topic":"orders","partition":0,"offset":1,"new_offset":2}]`:                                      `entry 1: both "new_offset" and "offset" could be the offset`,
	`{"offsets":[{"partition":{"kafka_topic":"orders","kafka_partition":0},"offset":null}]}`:            "entry 1: the offset is blank",
	`{"offsets":[{"partition":{"cluster":"a","topic":"orders","partition":0},"offset":{"offset":41}}]}`: "entry 1: there is no topic",
	"orders [0] offset -1\norders [1] offset 84":                                                        `line 1: offset "-1" is negative`,
	"orders [0] offset 42\norders [1] offset 7: Broker: Unknown topic":                                  "line 2: column 4 is one too many",
	",topic,partition,offset\nbilling,orders,0,1":                                                       "line 2: \"\" holds the group's ID",
	"topic,partition,offset,\norders,0,1,234":                                                           "line 2: column 4 is one too many",
	"Topic Name,Position,Partition ID\norders,42,0":                                                     "line 2: there is no offset",
	"orders,0,x\norders,1,84\ntopic,partition,offset":                                                   "line 1: this looks like a damaged row",

	"orders,0,42\n\norders,0,43":                         "line 3: orders:0 has offset 43 here and 42 on line 1",
	"orders,0,42\r\norders,1,\r\n":                       "line 2: the offset is blank",
	"orders,0,":                                          "line 1: this looks like a damaged row",
	"orders\t0\t\norders\t1\t84":                         "line 1: this looks like a damaged row",
	"billing,orders,0,":                                  "line 1: this looks like a damaged row",
	"billing,orders,0,42\norders,1,84,":                  "line 2: the offset is blank",
	"orders,,42":                                         "line 1: this looks like a damaged row",
	"orders,0,42\n,1,84":                                 "line 2: the topic is blank",
	"billing,orders,0,42\n,orders,1,84":                  "line 2: the group is blank",
	"orders,0,1.2E+12":                                   `line 1: offset "1.2E+12" has an exponent`,
	"orders;0;1,2E+12":                                   `line 1: offset "1,2E+12" has an exponent`,
	"orders,0,9007199254740992.0":                        "may have been rounded",
	"orders,0,9223372036854775808":                       "is larger than Kafka allows",
	"orders,2147483648,1":                                `partition "2147483648" is larger`,
	"orders,0,-1":                                        `line 1: offset "-1" is negative`,
	"orders,0,42.5":                                      "is not a whole number",
	"orders,0,0x2A":                                      "line 1: this looks like a damaged row",
	`orders,0,"1,234,00"`:                                "is not a whole number",
	"orders,0,42.000":                                    "could have decimals or thousands",
	"orders;0;1,234":                                     "could have decimals or thousands",
	"orders,0,42\norders,1,1,234":                        "line 2: column 4 is one too many",
	"billing,0,1,234\nbilling,1,84":                      "line 2: there is no offset",
	"orders,0,42,100,58":                                 "line 1: this looks like a damaged row",
	"my orders,0,42":                                     "line 1: this looks like a damaged row",
	"orders,0,42\nTotal":                                 "line 2: there is no partition",
	"billing,orders,0,42\n\"billing,orders,1,84":         `line 2: group "\"billing" is almost`,
	"\"a\nb\",orders,0,1\nbilling,orders,0,x":            `line 3: offset "x"`,
	"sep=;\norders;0;x":                                  "line 2: this looks like a damaged row",
	"audit,orders,0,42\nBilling,orders,0,42":             `no row is for group "billing", only for IDs such as ["Billing" "audit"]`,
	"**billing**;orders;0;1 234\nbilling;orders;1;2 345": `line 1: group "**billing**" is almost`,
	"Billing,orders,0,42\nbilling,orders,1,84":           `line 1: group "Billing" is almost "billing"`,
	"billing,orders,0,42\nbilling.,orders,1,84":          `line 2: group "billing." is almost "billing"`,
	"orders,0,42\norders,1,84\nTotal,1,126":              "line 3: the row looks like the sum of the others",
	"Error: the group is not empty":                      "the text has no offsets",
	"topic,partition,offset\n":                           "the text has no offsets",
	"topic,position,partition\norders,42,0":              "line 2: there is no offset",
	"topic,partition,offset,new offset\na,0,1,2":         `line 2: both "offset" and "new offset" could be the offset`,
	"app,topic,partition,offset\nbilling,orders,0,1":     `line 2: "app" holds the group's ID`,
}

func TestADoubtfulTextIsRefusedWithItsLine(t *testing.T) {
	for text, want := range refusals {
		offsets, err := offsetcsv.Parse(text, "billing", maxRows)
		assert.ErrorContains(t, err, want, text)
		assert.Nil(t, offsets)
	}
}

func TestADamagedFirstRowIsNotTakenForATitle(t *testing.T) {
	for rest, firsts := range map[string][]string{
		"orders,1,84": {"orders,0", "orders,O,42", "orders,0,4x2", "orders,zero,none", "orders,,", "orders,0 42", ",0,42", "orders;0;", "orders;0,42", "a,b,c", "orders,0,as agreed with the team", "**orders**,0,42", "all of my new orders,0,42", "Roll back to: orders,0,1 234", "**orders**,0,5,see ticket INC one", "Group ID,topic,offset,partitoin"},
		"orders 1 84": {"orders 0", "orders O 42", "orders 0 -", "orders 0 42 as agreed today", "Use these offsets: orders 0 5", "- billing orders 0 5", "orders [0] offset", "orders [0] offset -1: Broker: Unknown topic"},
	} {
		for _, first := range firsts {
			_, err := offsetcsv.Parse(first+"\n"+rest, "billing", maxRows)
			assert.ErrorContains(t, err, "line ", first)
		}
	}
}

func TestADamagedGroupIsNotTakenForAnother(t *testing.T) {
	for _, damaged := range []string{
		"**eu-billing**", "_eu-billing_", "`eu-billing`", "- eu-billing", "1. eu-billing", "<b>eu-billing</b>", "[eu-billing](https://wiki.invalid)",
		`"**eu-billing**"`, "eu-billing:", "EU-billing", "eu–billing", `eu\-billing`, "eu-bil\u00adling",
		"eu-billing&nbsp;", "eu-billing\tchecked", "<span class=x>eu-billing</span>", "\x1b[1meu-billing\x1b[0m",
	} {
		_, err := offsetcsv.Parse(damaged+",orders,0,42\neu-billing,orders,1,84\n", "eu-billing", maxRows)
		require.ErrorContains(t, err, "line 1: group ", damaged)
		_, err = offsetcsv.Parse("eu-billing,orders,0,42\n"+damaged+",orders,1,84\n", "eu-billing", maxRows)
		require.ErrorContains(t, err, "line 2: group ", damaged)
	}
	for _, other := range []string{"eu-billing-2", "eu.billing", "team/eu-billing"} {
		offsets, err := offsetcsv.Parse("eu-billing,orders,0,42\n"+other+",orders,1,84", "eu-billing", maxRows)
		require.NoError(t, err)
		require.Equal(t, offsetcsv.Offsets{"orders": {0: 42}}, offsets)
	}
}

func TestLimitsAreRefusedByName(t *testing.T) {
	_, err := offsetcsv.Parse(strings.Repeat("\n", offsetcsv.MaxBytes+1), "billing", maxRows)
	require.ErrorContains(t, err, "the limit is 8 MiB")

	var text strings.Builder
	for partition := range maxRows {
		fmt.Fprintf(&text, "billing,orders,%d,1\naudit,orders,%[1]d,2\n", partition)
	}
	offsets, err := offsetcsv.Parse(text.String(), "billing", maxRows)
	require.NoError(t, err)
	require.Len(t, offsets["orders"], maxRows)

	_, err = offsetcsv.Parse(text.String()+"billing,payments,0,1\n", "billing", maxRows)
	require.ErrorContains(t, err, "line 20001: one reset takes at most 10000 partitions")
}

func FuzzWhatIsReadIsValidAndReadsBackTheSame(f *testing.F) {
	for _, text := range spellings {
		f.Add(text)
	}
	for text := range refusals {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		offsets, err := offsetcsv.Parse(text, "billing", maxRows)
		if err != nil {
			require.Regexp(t, `^((line|entry) [1-9][0-9]*: |no row is for group |the text has no offsets|the JSON is damaged)`, err.Error())
			return
		}
		var clean strings.Builder
		for topic, partitions := range offsets {
			require.NoError(t, names.ValidateTopic(topic))
			for partition, offset := range partitions {
				require.True(t, partition >= 0 && offset >= 0)
				fmt.Fprintf(&clean, "%s,%d,%d\n", topic, partition, offset)
			}
		}
		again, err := offsetcsv.Parse(clean.String(), "billing", maxRows)
		if err != nil {
			require.ErrorContains(t, err, "the sum of the others", "only the order of the rows can be at fault")
			return
		}
		require.Equal(t, offsets, again)
	})
}

func FuzzAWrittenRowIsNeverMisread(f *testing.F) {
	f.Add("eu, \"west\"", "orders", int32(3), int64(1<<53+1), uint8(0))
	f.Add("a;1;2", "2024", int32(1), int64(234), uint8(1))
	f.Add("#ops", "offsets", int32(0), int64(0), uint8(2))
	f.Fuzz(func(t *testing.T, group, topic string, partition int32, offset int64, separator uint8) {
		var text strings.Builder
		writer := csv.NewWriter(&text)
		writer.Comma = rune(",;\t"[separator%3])
		require.NoError(t, writer.WriteAll([][]string{{group, topic, fmt.Sprint(partition), fmt.Sprint(offset)}}))

		offsets, err := offsetcsv.Parse(text.String(), group, maxRows)
		if err == nil && names.ValidateGroupID(group) == nil && names.ValidateTopic(topic) == nil {
			require.Equal(t, offsetcsv.Offsets{topic: {partition: offset}}, offsets, "%q", &text)
		}
	})
}

package provider_test

import (
	"encoding/base64"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

type (
	shownRange struct {
		First, Last   int64
		DeliveryCount *int64 `json:"delivery_count"`
	}
	shownRecord struct {
		Offset, Size  int64
		Timestamp     string
		DeliveryCount *int64 `json:"delivery_count"`
		Finished      *bool
		Aborted       bool
	}
	shownListing struct {
		Exact      bool
		Unfinished []shownRange
		Records    []shownRecord
		Contents   map[string]map[string]any
	}
)

func (l shownListing) offsets() (offsets []int64) {
	for _, record := range l.Records {
		offsets = append(offsets, record.Offset)
	}
	return offsets
}

func recordsBlock(arguments string) string {
	return "data \"share_group_records\" \"test\" {\n  group_id = \"GROUP\"\n  topic = \"ORDERS\"\n  partition = 0\n" + arguments + "\n}\n"
}

func (s *story) listRecords(arguments string) *story {
	s.t.Helper()
	s.WriteFile("main.tf", s.named(recordsBlock(arguments)))
	return s
}

func (s *story) shownRecords() shownListing {
	s.t.Helper()
	return clitest.Attributes[shownListing](s.Workspace, "share_group_records.test")
}

func TestRecordsAreListedWithoutTheExactStateAndSaySo(t *testing.T) {
	s := newStory(t)
	s.WriteFile("provider.tf", strings.Replace(s.ReadFile("provider.tf"), "exact_positions = false", "", 1))
	s.withProviderArgument("exact_positions = false")
	at := time.Date(2026, 12, 24, 13, 5, 0, 250_000_000, time.UTC)
	s.kafka.CreateTopic(t, s.orders, 1, 20)
	s.kafka.ProduceInTransaction(t, s.orders, 0, kgo.TryAbort, at)
	s.kafka.Produce(t, s.orders, 0, 20)
	s.kafka.SetOffsets(t, s.group, s.orders, 18)

	s.listRecords("").Apply().Exits(0).Warns("delivery counts", "are not known", "below offset 18", `READ on topic "__share_group_state"`)
	listing := s.shownRecords()
	require.False(t, listing.Exact)
	require.Equal(t, []shownRange{{First: 18, Last: 41}}, listing.Unfinished)
	require.Equal(t, append(kafkatest.Span(18, 20), kafkatest.Span(22, 28)...), listing.offsets())
	require.Equal(t, shownRecord{Offset: 20, Size: 3, Timestamp: "2026-12-24T13:05:00.25Z", Aborted: true}, listing.Records[2])

	s.listRecords("offsets = [40, 21, 3]").Apply().Exits(0).Warns(s.named("ORDERS:0 has no record at 21"))
	require.Equal(t, []int64{3, 40}, s.shownRecords().offsets())
	require.Equal(t, new(true), s.shownRecords().Records[0].Finished)

	s.listRecords("limit = 100").Apply().Exits(0)
	require.Len(t, s.shownRecords().Records, 23)

	s.kafka.SetOffsets(t, s.group, s.orders, 42)
	s.Apply().Exits(0)
	require.Equal(t, shownListing{Unfinished: []shownRange{}, Records: []shownRecord{}}, s.shownRecords())
}

func TestContentsReachOnlyTheStateAndOnlyWhenAskedFor(t *testing.T) {
	const secret = "4111-1111"
	s := newStory(t)
	s.Env = []string{"TF_LOG=TRACE", "TF_LOG_PATH=trace.log"}
	s.kafka.CreateTopic(t, s.orders, 1, 0)
	s.kafka.ProduceRecords(t,
		&kgo.Record{Topic: s.orders, Key: []byte("key " + secret), Value: []byte("välue " + secret), Headers: []kgo.RecordHeader{
			{Key: "name " + secret, Value: []byte("header " + secret)}, {Key: "binary", Value: []byte{0xff}},
		}},
		&kgo.Record{Topic: s.orders, Value: []byte(strings.Repeat("x", 900_000))},
		&kgo.Record{Topic: s.orders, Key: []byte{0xff, 0}, Value: []byte(strings.Repeat("y", 900_000))},
	)
	s.kafka.SetOffsets(t, s.group, s.orders, 0)
	printed := s.listRecords("").Apply().Exits(0).Output
	require.NotContains(t, s.StateText(), secret)
	require.Nil(t, s.shownRecords().Contents)
	require.EqualValues(t, 900_002, s.shownRecords().Records[2].Size)

	printed += s.listRecords(`include = ["key"]`).Apply().Exits(0).Output
	require.Equal(t, 1, strings.Count(s.StateText(), secret))

	printed += s.listRecords(`include = ["key", "headers", "value"]`).Apply().Exits(0).Warns("are cut at 64 KiB for these offsets: 1", "name it in offsets").Output
	contents := s.shownRecords().Contents
	require.Equal(t, map[string]any{
		"key": "key " + secret, "key_encoding": "text", "value": "välue " + secret, "value_encoding": "text", "truncated": false,
		"headers": []any{
			map[string]any{"key": "name " + secret, "key_encoding": "text", "value": "header " + secret, "value_encoding": "text"},
			map[string]any{"key": "binary", "key_encoding": "text", "value": "/w==", "value_encoding": "base64"},
		},
	}, contents["0"])
	require.Nil(t, contents["1"]["key"])
	require.Equal(t, map[string]any{
		"key": "/wA=", "key_encoding": "base64", "value": strings.Repeat("y", 64<<10), "value_encoding": "text", "truncated": true, "headers": []any{},
	}, contents["2"])

	printed += s.Run("show", "-no-color").Exits(0).Output
	s.WriteFile("output.tf", `output "leak" { value = data.share_group_records.test.contents[0].value }`)
	printed += s.Apply().Fails("sensitive").Output
	require.NotContains(t, printed, secret)
	require.Contains(t, s.ReadFile("trace.log"), "tf_data_source_type=share_group_records")
	require.False(t, strings.Contains(s.ReadFile("trace.log"), secret), "contents are in the log")
}

func TestARecordThatIsSavedAsThePoisonGuideSaysHasEveryByte(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 1, 137)
	value := strings.Repeat("cafe\u0301 ", 30_000)
	s.kafka.ProduceRecords(t, &kgo.Record{Topic: s.orders, Value: []byte(value)})
	for range 40 {
		s.kafka.ProduceRecords(t, &kgo.Record{Topic: s.orders, Value: make([]byte, 900_000)})
	}
	s.kafka.SetOffsets(t, s.group, s.orders, 137)
	s.useExample("guides/poison/look.tf")
	s.Apply().Exits(0)
	saved, err := base64.StdEncoding.DecodeString(s.Run("output", "-raw", "payload_base64").Exits(0).Output)
	require.NoError(t, err)
	require.True(t, value == string(saved), "%d bytes were saved of %d", len(saved), len(value))

	s.listRecords("offsets = range(138, 178)\ninclude = [\"value\"]").Plan().Fails("more than 32 MiB", "Read offset 175 and those above it")
}

func TestRecordsThatCannotBeListedAreErrors(t *testing.T) {
	s := newStory(t)
	s.listRecords("").Apply().Fails(s.named(`Topic "ORDERS" does not exist`))
	s.kafka.CreateTopic(t, s.orders, 2, 100)
	s.Apply().Fails(s.named(`Group "GROUP" does not exist`))
	s.kafka.SetOffsets(t, s.group, s.orders, 50)
	s.kafka.DeleteRecords(t, s.orders, 0, 20)
	s.listRecords("offsets = [50, 100]").Apply().Fails(s.named("ORDERS:0 has no offset 100"), "offsets 20 to 99")
	s.listRecords("offsets = [19]").Apply().Fails(s.named("ORDERS:0 has no offset 19"))

	s.kafka.CreateTopic(t, s.payments, 1, 1)
	s.kafka.Commit(t, s.group+"-old", s.orders, 5)
	for _, c := range []struct{ from, to, problem string }{
		{"partition = 0", "partition = 2", "has partitions 0 to 1"},
		{`"ORDERS"`, `"PAYMENTS"`, `Group "GROUP" has no offset in PAYMENTS:0`},
		{`"GROUP"`, `"GROUP-old"`, `"GROUP-old" is a consumer group`},
	} {
		s.WriteFile("main.tf", s.named(strings.Replace(recordsBlock(""), c.from, c.to, 1)))
		s.Apply().Fails(s.named(c.problem))
	}
}

func TestBadArgumentsForRecordsAreRefusedAtValidate(t *testing.T) {
	s := newStory(t)
	problems := texts{
		"limit = 0":             "Invalid limit\nThis must be from 1 to 100",
		"limit = 101":           "Invalid limit\nThis must be from 1 to 100",
		"offsets = [-1]":        "Offset -1 is negative",
		"offsets = [1, 1]":      "Offset 1 is named twice",
		"offsets = [null]":      "Null is not allowed",
		"offsets = range(101)":  "at most 100 offsets",
		`include = ["payload"]`: `"key", "headers" or "value"`,
	}
	for arguments, problem := range problems {
		s.listRecords(arguments).Validate().Fails(problem)
	}
	s.WriteFile("main.tf", strings.NewReplacer("GROUP", "", "ORDERS", "a b", "= 0", "= -1").Replace(recordsBlock("")))
	s.Validate().Fails("Invalid group_id").Fails("Invalid topic").Fails("Invalid partition")
}

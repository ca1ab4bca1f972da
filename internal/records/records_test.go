package records

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/sharestate"
)

var state = &sharestate.State{Start: 10, Ranges: []sharestate.Range{
	{First: 10, Last: 11, Delivery: sharestate.Acknowledged, Count: 1},
	{First: 12, Last: 19, Count: 3},
	{First: 20, Last: 29, Delivery: sharestate.Archived, Count: 5},
	{First: 35, Last: 39, Count: 0},
	{First: 40, Last: 40, Count: 1},
}}

func reading(logStart, logEnd, lag int64, state *sharestate.State) position.Reading {
	log := kafka.Log{Start: logStart, End: logEnd}
	return position.Reading{Offset: shareoffsets.Offset{Start: 10, Lag: lag}, Before: log, After: log, Exact: sharestate.Result{State: state}}
}

func TestUnfinishedRanges(t *testing.T) {
	for name, c := range map[string]struct {
		reading position.Reading
		want    []Range
	}{
		"exact":                   {reading(0, 50, 28, state), []Range{{12, 19, 3}, {30, 39, 0}, {40, 40, 1}, {41, 49, 0}}},
		"cut by the log's bounds": {reading(15, 33, 28, state), []Range{{15, 19, 3}, {30, 32, 0}}},
		"past the log's end":      {reading(0, 5, -5, &sharestate.State{Start: 10}), nil},
		"by the bounds":           {reading(0, 50, 28, nil), []Range{{10, 49, place.None}}},
		"without lag":             {reading(0, 50, 0, nil), nil},
	} {
		require.Equal(t, c.want, unfinished(c.reading), name)
	}
}

func TestDeliveriesAreShownOnlyWhereKnown(t *testing.T) {
	for _, c := range []struct {
		state      *sharestate.State
		offset     int64
		isFinished *bool
		count      int64
	}{
		{state, 9, new(true), place.None},
		{state, 10, new(true), 1},
		{state, 12, new(false), 3},
		{state, 20, new(true), 5},
		{state, 45, new(false), 0},
		{nil, 9, new(true), place.None},
		{nil, 12, nil, place.None},
	} {
		isFinished, count := delivery(reading(0, 50, 28, c.state), c.offset)
		require.Equal(t, c.isFinished, isFinished, c.offset)
		require.Equal(t, c.count, count, c.offset)
	}
}

func TestContentsAreOnlyWhatIsAskedFor(t *testing.T) {
	record := kafka.Record{Key: []byte{}, Value: []byte{0xff, 0}, Headers: []kgo.RecordHeader{{Key: "a", Value: []byte("é")}, {Key: "a"}}}
	require.Zero(t, contentsOf(record, Parts{}, MaxBytes))
	require.Equal(t, Contents{Key: &Text{}}, contentsOf(record, Parts{Key: true}, MaxBytes))
	require.Equal(t, Contents{Value: &Text{"/wA=", true}}, contentsOf(record, Parts{Value: true}, MaxBytes))
	require.Equal(t, Contents{Headers: []Header{{Text{Text: "a"}, &Text{Text: "é"}}, {Text{Text: "a"}, nil}}}, contentsOf(record, Parts{Headers: true}, MaxBytes))
	require.Equal(t, Contents{Headers: []Header{}}, contentsOf(kafka.Record{}, Parts{true, true, true}, MaxBytes))
}

func TestLongContentsAreCut(t *testing.T) {
	most := strings.Repeat("x", MaxBytes-1)
	value := func(text string) Contents {
		return contentsOf(kafka.Record{Value: []byte(text)}, Parts{Value: true}, MaxBytes)
	}
	require.Equal(t, Contents{Value: &Text{Text: most + "y"}}, value(most+"y"))
	require.Equal(t, Contents{Value: &Text{Text: most}, IsTruncated: true}, value(most+"é"))
	require.Equal(t, Contents{Value: &Text{base64.StdEncoding.EncodeToString([]byte(most + "y")), true}, IsTruncated: true}, value(most+"y\xff"))

	headers := []kgo.RecordHeader{{Key: "a", Value: []byte(most[4:])}, {Key: "b", Value: []byte("12345")}, {Key: "c"}}
	require.Equal(t, Contents{Headers: []Header{{Text{Text: "a"}, &Text{Text: most[4:]}}, {Text{Text: "b"}, &Text{Text: "123"}}}, IsTruncated: true},
		contentsOf(kafka.Record{Headers: headers}, Parts{Headers: true}, MaxBytes))
}

func TestTextThatTerraformWouldChangeIsBase64(t *testing.T) {
	for text, want := range map[string]Text{
		"caf\u00e9":  {Text: "caf\u00e9"},
		"cafe\u0301": {"Y2FmZcyB", true},
		"\u212b":     {"4oSr", true},
		"\xff":       {"/w==", true},
	} {
		record := kafka.Record{Key: []byte(text), Value: []byte(text), Headers: []kgo.RecordHeader{{Key: text, Value: []byte(text)}}}
		require.Equal(t, Contents{Key: &want, Value: &want, Headers: []Header{{want, &want}}}, contentsOf(record, Parts{true, true, true}, MaxBytes), text)
	}
}

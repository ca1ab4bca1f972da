package deadletter_test

import (
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/deadletter"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

var rejectedAt = time.Date(2026, 12, 24, 13, 5, 0, 0, time.UTC)

// letterWith is a letter as Kafka 4.4 writes it, with some headers changed. An empty one is left out.
func letterWith(changes map[string]string) kafka.Record {
	headers := map[string]string{
		"group": "billing", "topic": "orders", "partition": "2", "offset": "137",
		"delivery.count": "1", "message": "Offset rejected by client.",
	}
	maps.Copy(headers, changes)
	record := kafka.Record{Time: rejectedAt}
	for key, value := range headers {
		if value != "" {
			record.Headers = append(record.Headers, kgo.RecordHeader{Key: "__dlq.errors." + key, Value: []byte(value)})
		}
	}
	return record
}

func TestALetterNamesItsGroupItsRecordAndItsReason(t *testing.T) {
	for name, c := range map[string]struct {
		changes    map[string]string
		deliveries int
		reason     deadletter.Reason
	}{
		"rejected":             {nil, 1, deadletter.Rejected},
		"out of deliveries":    {map[string]string{"delivery.count": "5", "message": "Offset delivery count exceeded the threshold."}, 5, deadletter.OutOfDeliveries},
		"no optional headers":  {map[string]string{"delivery.count": "", "message": ""}, 0, deadletter.UnknownReason},
		"odd optional headers": {map[string]string{"delivery.count": "99999", "message": "card 4111"}, 0, deadletter.UnknownReason},
	} {
		letter, err := deadletter.Parse(letterWith(c.changes))
		require.NoError(t, err, name)
		want := deadletter.Letter{Group: "billing", Source: names.Partition("orders", 2), Offset: 137, Deliveries: c.deliveries, Reason: c.reason, Time: rejectedAt}
		require.Equal(t, want, letter, name)
	}
}

func TestADamagedLetterNamesTheHeaderAtFault(t *testing.T) {
	for header, values := range map[string][]string{
		"topic":     {"", "not a topic"},
		"partition": {"", "-1", "2147483648", "two"},
		"offset":    {"", "-1", "9223372036854775808", "1.5"},
	} {
		for _, value := range values {
			_, err := deadletter.Parse(letterWith(map[string]string{header: value}))
			require.Equal(t, deadletter.Damaged{Group: "billing", Header: "__dlq.errors." + header}, err, "%s = %q", header, value)
		}
	}
	_, err := deadletter.Parse(letterWith(map[string]string{"group": ""}))
	require.Equal(t, deadletter.Damaged{Header: "__dlq.errors.group"}, err)
}

func TestOtherRecordsAreNoLetters(t *testing.T) {
	aborted := letterWith(nil)
	aborted.IsAborted = true
	for _, record := range []kafka.Record{{}, {IsMarker: true}, {Headers: []kgo.RecordHeader{{Key: "trace-id"}}}, aborted} {
		_, err := deadletter.Parse(record)
		require.ErrorIs(t, err, deadletter.ErrNoLetter)
	}
}

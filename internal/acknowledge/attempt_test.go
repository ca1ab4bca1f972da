package acknowledge

import (
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/sharestate"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// wanted leaves 10, 15 and all from 20 unfinished.
var wanted = Acknowledgements{Start: 10, Accept: place.Spans{{First: 11, Last: 14}, {First: 16, Last: 18}}, Reject: place.Spans{{First: 19, Last: 19}}}

// reading is of a log from 0 to 100.
func reading(start, finished int64) *position.Reading {
	log := kafka.Log{End: 100}
	return &position.Reading{Offset: shareoffsets.Offset{Start: start, Lag: log.End - start - finished}, Before: log, After: log}
}

func exactly(ranges ...sharestate.Range) *position.Reading {
	r := reading(wanted.Start, 0)
	r.Exact.State = &sharestate.State{Start: wanted.Start, Ranges: ranges}
	return r
}

func withLog(start, end int64) *position.Reading {
	log := kafka.Log{Start: start, End: end}
	return &position.Reading{Offset: shareoffsets.Offset{Start: wanted.Start, Lag: place.None}, Before: log, After: log}
}

func codeOf(err *status.Error) string {
	if err == nil {
		return ""
	}
	return err.Code.String()
}

func TestWhatIsHeldAndNotWantedIsReleased(t *testing.T) {
	require.Equal(t, []kafka.Acknowledgement{
		{First: 10, Last: 10, Type: kafka.Release},
		{First: 11, Last: 12, Type: kafka.Accept},
		{First: 15, Last: 15, Type: kafka.Release},
		{First: 16, Last: 18, Type: kafka.Accept},
		{First: 19, Last: 19, Type: kafka.Reject},
		{First: 20, Last: 22, Type: kafka.Release},
	}, wanted.batchesFor(place.Spans{{First: 10, Last: 12}, {First: 15, Last: 22}}))
}

func TestBadAcknowledgementsAreRefused(t *testing.T) {
	for problem, bad := range map[string]Acknowledgements{
		"is negative":                {Start: -1},
		"below the start offset, 5":  {Start: 5, Reject: place.SpansOf(4)},
		"must be in order":           {Accept: place.Spans{{First: 5, Last: 6}, {First: 1, Last: 2}}},
		"both accepted and rejected": {Accept: place.Spans{{First: 1, Last: 5}}, Reject: place.SpansOf(3)},
	} {
		require.ErrorContains(t, bad.validate(), problem)
	}
	require.NoError(t, wanted.validate())
}

func TestAWindowSplitsWhatIsWanted(t *testing.T) {
	within, beyond := Window{Locks: 7}.Split(wanted)
	require.Equal(t, Acknowledgements{Start: 10, Accept: place.Spans{{First: 11, Last: 14}, {First: 16, Last: 16}}}, within)
	require.Equal(t, Acknowledgements{Start: 10, Accept: place.Spans{{First: 17, Last: 18}}, Reject: place.Spans{{First: 19, Last: 19}}}, beyond)
}

func TestOnlyALimitOfTwoPutsWhatIsReleasedAtRisk(t *testing.T) {
	require.Equal(t, place.SpansOf(10, 15), Window{DeliveryLimit: 2}.AtRisk(wanted))
	require.Empty(t, Window{DeliveryLimit: 2}.AtRisk(Acknowledgements{Start: 10, Reject: place.SpansOf(10)}))
	require.Empty(t, Window{DeliveryLimit: 3}.AtRisk(wanted))
	require.Empty(t, Window{}.AtRisk(wanted))
}

func TestComingSettingsOnlyNarrowAWindow(t *testing.T) {
	coming := map[string]string{kafka.GroupRecordLocks: "3000", kafka.GroupDeliveryLimit: "2"}
	require.Equal(t, Window{Locks: 2000, DeliveryLimit: 2}, Window{Locks: 2000, DeliveryLimit: 5}.NarrowedBy(coming))
	require.Equal(t, Window{Locks: 3000, DeliveryLimit: 2}, Window{Locks: 4000}.NarrowedBy(coming))
	require.Equal(t, Window{Locks: 2000}, Window{Locks: 2000}.NarrowedBy(nil))
}

func TestAMemberIsNoticedEvenAfterItHasLeft(t *testing.T) {
	require.Nil(t, joined(kafka.Group{Epoch: 4}, 4))
	require.Nil(t, joined(kafka.Group{Epoch: 1}, 0))
	require.Contains(t, joined(kafka.Group{Epoch: 6, AssignmentEpoch: 5}, 4).Message, "joined and left")
	require.Contains(t, joined(kafka.Group{Epoch: 5, Members: []kafka.Member{{ClientID: "worker"}}}, 4).Message, `"worker"`)
	require.Equal(t, status.NotCoordinator, joined(kafka.Group{Err: &status.Error{Code: status.NotCoordinator}}, 0).Code)
}

func TestOnlyAPartitionAsAlteredIsAcquired(t *testing.T) {
	for name, c := range map[string]struct {
		before  *position.Reading
		missing int64
		code    string
	}{
		"as altered":             {before: reading(10, 0), missing: 10},
		"exactly so":             {before: exactly(), missing: 10},
		"without a lag":          {before: withLog(0, 100), missing: 10},
		"partly deleted":         {before: withLog(17, 100), missing: 3},
		"all deleted":            {before: withLog(20, 100)},
		"a short log":            {before: withLog(0, 16), missing: 5},
		"elsewhere":              {before: reading(0, 0), code: "INVALID_RECORD_STATE"},
		"acknowledged since":     {before: reading(10, 1), code: "INVALID_RECORD_STATE"},
		"only released since":    {before: exactly(sharestate.Range{First: 10, Last: 19, Count: 1}), code: "INVALID_RECORD_STATE"},
		"with no offset showing": {before: reading(place.None, 0), code: "COORDINATOR_NOT_AVAILABLE"},
	} {
		a := attempt{wanted: wanted}
		require.Equal(t, c.missing > 0, a.admit(*c.before), name)
		require.Equal(t, c.missing, max(0, a.missing()), name)
		require.Equal(t, c.code, codeOf(a.err), name)
	}
}

func TestAFetchIsRetriedOnlyWhileNothingIsHeld(t *testing.T) {
	refused := kafka.Acquisition{Err: &status.Error{Code: status.LeaderNotAvailable}, MayRetry: true}
	a := attempt{wanted: wanted}
	a.take(refused)
	require.True(t, a.mayRetry)
	a.take(first(10, 12))
	a.take(refused)
	require.False(t, a.mayRetry)
}

func first(from, to int64) kafka.Acquisition {
	return kafka.Acquisition{Ranges: []kafka.Acquired{{First: from, Last: to, DeliveryCount: 1}}}
}

func TestResultsSayWhatIsKnown(t *testing.T) {
	all, gap := []kafka.Acquisition{first(10, 19)}, []kafka.Acquisition{first(10, 11), first(15, 19)}
	again := []kafka.Acquisition{{Ranges: []kafka.Acquired{{First: 10, Last: 10, DeliveryCount: 2}, {First: 11, Last: 19, DeliveryCount: 1}}}}
	done := sharestate.Range{First: 11, Last: 19, Delivery: sharestate.Acknowledged, Count: 1}
	const everything = "11 to 14, 16 to 19"
	for name, c := range map[string]struct {
		before      *position.Reading
		fetches     []kafka.Acquisition
		outcome     status.Outcome
		after       *position.Reading
		hadMember   bool
		left, risk  string
		isUncertain bool
		code        string
	}{
		"confirmed":                        {fetches: all, outcome: status.Succeeded, after: reading(10, 8)},
		"confirmed, and not read back":     {fetches: all, outcome: status.Succeeded},
		"confirmed, with a member":         {fetches: all, outcome: status.Succeeded, hadMember: true},
		"confirmed, but not in the lag":    {fetches: all, outcome: status.Succeeded, after: reading(10, 7), left: everything, isUncertain: true, code: "UNKNOWN_SERVER_ERROR"},
		"confirmed, but not in the state":  {fetches: all, outcome: status.Succeeded, after: exactly(), left: everything, isUncertain: true, code: "UNKNOWN_SERVER_ERROR"},
		"refused":                          {fetches: all, outcome: status.Failed, after: reading(10, 0), left: everything, code: "NETWORK_EXCEPTION"},
		"unanswered, and in the lag":       {fetches: all, outcome: status.Unknown, after: reading(10, 8)},
		"unanswered, and in the state":     {fetches: all, outcome: status.Unknown, after: exactly(done), hadMember: true},
		"unanswered, and not in the lag":   {fetches: all, outcome: status.Unknown, after: reading(10, 0), left: everything, isUncertain: true, code: "NETWORK_EXCEPTION"},
		"a member may have lowered it":     {fetches: all, outcome: status.Unknown, after: reading(10, 8), hadMember: true, left: everything, isUncertain: true, code: "NETWORK_EXCEPTION"},
		"aborted batches may have":         {fetches: gap, outcome: status.Unknown, after: reading(10, 8), left: everything, isUncertain: true, code: "NETWORK_EXCEPTION"},
		"a gap has no records":             {fetches: gap, outcome: status.Succeeded, after: reading(10, 5)},
		"a member may hold the gap":        {fetches: gap, outcome: status.Succeeded, hadMember: true, left: "12 to 14", code: "NON_EMPTY_GROUP"},
		"deleted records are gone":         {before: withLog(20, 100)},
		"the log is too short":             {before: withLog(0, 17), fetches: []kafka.Acquisition{first(10, 16)}, outcome: status.Succeeded, left: "17 to 19", code: "OFFSET_OUT_OF_RANGE"},
		"a second delivery is at risk":     {fetches: again, outcome: status.Succeeded, risk: "10", code: "INVALID_RECORD_STATE"},
		"unless it shows as available":     {fetches: again, outcome: status.Succeeded, after: exactly(sharestate.Range{First: 10, Last: 10, Count: 2}, done)},
		"a leader starts below the offset": {fetches: []kafka.Acquisition{first(0, 9)}, outcome: status.Unknown, left: everything, code: "INVALID_RECORD_STATE"},
	} {
		a := attempt{wanted: wanted, outcome: c.outcome, after: c.after, wasAlone: !c.hadMember}
		if c.before == nil {
			c.before = reading(10, 0)
		}
		a.admit(*c.before)
		for _, fetched := range c.fetches {
			a.take(fetched)
		}
		if unconfirmed := c.outcome == status.Failed || c.outcome == status.Unknown; unconfirmed && a.err == nil {
			a.err = &status.Error{Code: status.NetworkException}
		}
		result := a.result()
		require.Equal(t, c.left, result.Left.offsets().String(), name)
		require.Equal(t, wanted.without(result.Left.offsets()), result.Done, name)
		require.Equal(t, c.risk, result.AtRisk.String(), name)
		require.Equal(t, c.isUncertain, result.IsUncertain, name)
		require.Equal(t, c.code, codeOf(result.Err), name)
	}
}

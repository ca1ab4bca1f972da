package provider_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

func TestARedriveCopiesItsLettersOnceAndLaterOnesOnlyUnderANewTrigger(t *testing.T) {
	s := newRedriveStory(t).withFinished(2).withLetters(0, 70, 7, 8, 7).withLetters(1, 99)
	s.redrive(fromTheLetters, incident1).Apply().Exits(0).Warns("4 records to copy", "cannot be undone").Warns("is done: 4 records copied", "cannot be undone")
	s.expectCopies(copiesIn{0: {7, 8, 70}, 1: {99}})
	require.Equal(t, redriveState{4, keys(s, texts{"ORDERS:0": "succeeded", "ORDERS:1": "succeeded"}), texts{}, true}, s.redriveResults())
	require.EqualValues(t, keys(s, kafkatest.Received{"ORDERS:0": {100, 101, 102}, "ORDERS:1": {100}}), s.kafka.Drain(t, s.group, s.orders, 4))

	// One of the copies is rejected again.
	s.withLetters(0, 101, 20)
	s.Plan().Quiet()
	left := s.named("does not copy 2 records that its first plan did not have: offsets 20, 101 of ORDERS:0")
	again := s.loseState().Apply().Exits(0).
		Warns("Nothing to copy", "is already done", left, "change trigger").
		Warns("Nothing was copied", "is already done", left, "change trigger")
	require.Nil(t, again.Find("warning", "records copied"))
	s.redrive(fromTheLetters+`topics = ["ORDERS"]`, incident1).Apply().Fails("was first used for other records", "change trigger")
	s.expectCopies(copiesIn{0: {7, 8, 70}, 1: {99}})

	s.redrive(fromTheLetters, `trigger = "INC-2"`).Apply().Exits(0).Warns("2 records to copy", "4 records: redriven before")
	s.expectCopies(copiesIn{0: {7, 8, 70, 20, 101}, 1: {99}})

	s.WriteFile("main.tf", `data "share_group_resets" "all" {}
	output "runs" { value = [for run in data.share_group_resets.all.runs : "${run.kind} ${run.trigger} ${run.copied} ${run.complete}"] }`)
	require.Contains(t, strings.Join(strings.Fields(s.Shell("terraform apply -auto-approve > /dev/null; terraform output -json runs").Output), " "), `["redrive INC-2 2 true","redrive INC-1 4 true"]`)
}

func TestThePlanOfARedriveCountsWhatItLeavesOut(t *testing.T) {
	s := newRedriveStory(t).withFinished(1).withLetters(0, 5, 6, 50)
	s.kafka.Produce(t, s.orders, 0, 10)
	s.withLetters(0, 105)
	s.kafka.CreateTopic(t, s.payments, 1, 10)
	damaged := s.letterAbout(0, 9)
	damaged.Headers[2].Value = []byte("nine")
	s.kafka.ProduceRecords(t, damaged,
		&kgo.Record{Topic: s.deadLetterTopic(), Value: []byte("hello")},
		kafkatest.LetterAbout(s.deadLetterTopic(), s.group, s.payments, 0, 1),
		kafkatest.LetterAbout(s.deadLetterTopic(), "another-group", s.orders, 0, 11))

	view := s.viewRedrive(fromTheLetters)
	require.Equal(t, counts{"unfinished": 1, "damaged_letter": 1, "not_a_letter": 1, "foreign_topic": 1}, view.LeftOut)
	require.Equal(t, keys(s, texts{"ORDERS:0": "5-6,50"}), view.Ranges)
	require.Equal(t, keys(s, counts{"ORDERS": 3}), view.ByTopic)
	require.Equal(t, counts{"rejected": 3}, view.ByReason)
	require.Empty(t, view.Plan.Problems)
	require.Contains(t, view.Markdown, s.named("| `ORDERS:0` | 3 | 5 to 6, 50 | `ORDERS` |"))
	require.Contains(t, view.Markdown, "- 1 record: a dead letter of a topic that the group does not read")

	require.Equal(t, 1, s.viewRedrive(fromTheLetters+`offsets = { ORDERS = { 0 = [6] } }`).Records)
	require.Zero(t, s.viewRedrive(fromTheLetters+fmt.Sprintf("until = %d", time.Now().Add(-time.Hour).UnixMilli())).Records)
	require.Zero(t, s.viewRedrive(fromTheLetters+fmt.Sprintf("since = %d", time.Now().Add(time.Minute).UnixMilli())).Records)
	s.redrive(fromTheLetters, incident1).Apply().Exits(0)
	s.expectCopies(copiesIn{0: {5, 6, 50}})
	require.Empty(t, s.copiesIn(s.payments))
}

func TestEachRefusalOfARedriveComesBeforeItsFirstCopyWithTheLineThatLetsItPass(t *testing.T) {
	t.Parallel()
	type refusal struct {
		spoil                func(s *story)
		selection, arguments string
		says                 []string
		// One of these lets it pass.
		planLine, line string
		mend           func(s *story)
	}
	for name, c := range map[string]refusal{
		"another share group": {
			spoil: func(s *story) { s.kafka.SetOffsets(s.t, s.group+"-audit", s.orders, 0) },
			says:  []string{"1 other group would be given the copies"}, line: `also_delivers_to = ["GROUP-audit"]`,
		},
		"one without an offset, and a consumer group": {
			spoil: func(s *story) {
				s.kafka.Commit(s.t, s.group+"-etl", s.orders, 3)
				s.kafka.SetOffsets(s.t, s.group+"-new", s.orders, -1)
			},
			says: []string{"2 other groups"}, line: `also_delivers_to = ["GROUP-etl", "GROUP-new"]`,
		},
		"a record that is gone": {
			spoil: func(s *story) {
				s.withLetters(0, 2).kafka.DeleteRecords(s.t, s.orders, 0, 5)
			},
			says: []string{"the log no longer has 1 record", "offset 2 of ORDERS:0"}, planLine: `missing = "leave"`,
		},
		"letters that cannot mean their records": {
			spoil: func(s *story) {
				older, other := s.letterAbout(0, 2), s.letterAbout(0, 3)
				older.Timestamp, other.Value = time.Now().Add(-time.Minute), []byte("another job")
				s.kafka.ProduceRecords(s.t, older, other, s.letterAbout(0, 5000), s.letterAbout(9, 1))
			},
			says: []string{"4 records cannot be what the dead letters name", "offsets 2 to 3, 5000 of ORDERS:0; offset 1 of ORDERS:9"}, planLine: `missing = "leave"`,
		},
		"an offset without a letter":    {selection: "offsets = { ORDERS = { 0 = [7, 9] } }\n", says: []string{"no dead letter was found for 1 record"}, planLine: `missing = "leave"`},
		"max_records":                   {arguments: "max_records = 0", says: []string{"it has 1 record, and max_records is 0"}, line: "max_records = 1"},
		"not_after":                     {arguments: `not_after = "2020-01-01T00:00:00Z"`, says: []string{"past not_after"}},
		"a topic that it does not read": {selection: `to_topics = { ORDERS = "PAYMENTS" }`, says: []string{`does not read topic "PAYMENTS"`}, mend: func(s *story) { s.redrive(fromTheLetters, incident1) }},
	} {
		t.Run(name, func(t *testing.T) {
			s := newRedriveStory(t).withFinished(1).withLetters(0, 7)
			if c.spoil != nil {
				c.spoil(s)
			}
			refused := s.redrive(fromTheLetters+c.selection, incident1+c.arguments).Apply()
			refused.Fails(strings.Split(s.named(strings.Join(append(c.says, c.planLine, c.line, "Nothing was copied"), "\n")), "\n")...)
			s.expectCopies(copiesIn{})

			s.redrive(fromTheLetters+c.selection+c.planLine, incident1+c.line)
			if c.mend != nil {
				c.mend(s)
			}
			s.Apply().Exits(0)
			s.expectCopies(copiesIn{0: {7}})
		})
	}
}

func TestARedriveIsRefusedWhereACopyCouldDoHarmOrBeMissed(t *testing.T) {
	s := newRedriveStory(t).withFinished(3).withLetters(0, 7).withLetters(2, 8)
	s.kafka.CreateTopicWith(t, s.payments, 2, texts{"cleanup.policy": "compact"})
	s.kafka.SetOffsets(t, s.group, s.payments, -1, 0)
	s.redrive(fromTheLetters+`to_topics = { ORDERS = "PAYMENTS" }`, incident1).Apply().Fails("is compacted", "to_topics = {")

	_, err := s.kafka.Admin().AlterTopicConfigs(t.Context(), []kadm.AlterConfig{{Name: "cleanup.policy", Value: new("delete")}}, s.payments)
	require.NoError(t, err)
	s.kafka.AwaitMetadata(t)
	s.Apply().Fails(s.named("could miss the copies in PAYMENTS:0"), s.named(`start_at = { "PAYMENTS" = "earliest" }`))
	s.kafka.SetGroupConfig(t, s.group, "share.auto.offset.reset", "earliest")

	for operation, says := range map[kadm.ACLOperation]string{kadm.OpDescribeConfigs: "DESCRIBE_CONFIGS on topic", kadm.OpWrite: "WRITE on topic"} {
		grant := s.kafka.DenyTopic(t, operation, s.payments)
		if operation == kadm.OpDescribeConfigs || s.kafka.Version() != "" {
			s.Apply().Fails(says, "Nothing was copied")
		}
		grant()
	}
	require.Empty(t, s.copiesIn(s.payments))

	// A group that may be listed, and not described, stands in no redrive's way.
	s.kafka.SetOffsets(t, s.group+"-hidden", s.orders, 0)
	defer s.kafka.DenyGroup(t, kadm.OpDescribe, s.group+"-hidden")()
	s.Apply().Exits(0)
	require.ElementsMatch(t, []int64{7, 8}, s.copiesIn(s.payments)[0])
	s.expectCopies(copiesIn{})

	// A finished redrive is not failed by what would refuse a new one.
	s.kafka.SetOffsets(t, s.group+"-audit", s.payments, 0)
	s.withLetters(1, 9).Plan().Quiet()
	s.loseState().Apply().Exits(0)
}

func TestASavedPlanOfARedriveIsCheckedAgain(t *testing.T) {
	s := newRedriveStory(t).withFinished(1).withLetters(0, 7, 8, 70).redrive(fromTheLetters, incident1)
	s.Run("plan", "-out", savedPlan).Exits(0)
	s.kafka.SetOffsets(t, s.group+"-audit", s.orders, 0)
	s.Apply(savedPlan).Fails("also_delivers_to")
	s.kafka.DeleteGroup(t, s.group+"-audit")

	s.loseState().Run("plan", "-out", savedPlan).Exits(0)
	s.kafka.DeleteRecords(t, s.orders, 0, 8)
	s.Apply(savedPlan).Fails("the log no longer has 1 record")
	s.expectCopies(copiesIn{})

	s.loseState().redrive(fromTheLetters+`missing = "leave"`, incident1).Run("plan", "-out", savedPlan).Exits(0)
	s.withLetters(0, 20).kafka.SetOffsets(t, s.group, s.orders, 50)
	s.Apply(savedPlan).Exits(0).Warns("the group has been moved back", s.named("offset 70 of ORDERS:0"))
	s.expectCopies(copiesIn{0: {8}})
}

func TestAWindowOfTheLogIsDeliveredAgainAndNothingElse(t *testing.T) {
	s := newRedriveStory(t).journaled()
	s.kafka.CreateTopic(t, s.orders, 2, 0)
	var ages []time.Duration
	for minutes := 240; minutes > 0; minutes-- {
		ages = append(ages, time.Duration(minutes)*time.Minute)
	}
	times := ago(ages...)
	s.kafka.ProduceAt(t, s.orders, 0, times...)
	// In this partition one record is dated far ahead, and one comes late.
	s.kafka.ProduceAt(t, s.orders, 1, times[0], times[61], times[239], times[62], times[200], times[63])
	s.kafka.SetOffsets(t, s.group, s.orders, 240, 6)

	window := fmt.Sprintf("from = \"log\"\ntopics = [\"ORDERS\"]\nsince = %d\n", times[60].UnixMilli())
	s.redrive(window+fmt.Sprint("until = ", times[80].UnixMilli()), incident1).Apply().Exits(0)
	s.expectCopies(copiesIn{0: kafkatest.Span(60, 79), 1: {1, 3, 5}})
	require.EqualValues(t, keys(s, kafkatest.Received{"ORDERS:0": kafkatest.Span(240, 259), "ORDERS:1": {6, 7, 8}}), s.kafka.Drain(t, s.group, s.orders, 23))

	s.kafka.SetOffsets(t, s.group, s.orders, 260, 9)
	untilNow := s.viewRedrive(window)
	require.Equal(t, counts{"copy_of_selected": 23}, untilNow.LeftOut)
	require.Equal(t, keys(s, texts{"ORDERS:0": "60-239", "ORDERS:1": "1-5"}), untilNow.Ranges)

	// A new trigger asks for a record of the log again.
	s.redrive("from = \"log\"\noffsets = { ORDERS = { 1 = [3] } }", `trigger = "INC-2"`).Apply().Exits(0)
	require.Equal(t, []int64{1, 3, 5, 3}, s.copiesIn(s.orders)[1])
}

func TestARecordThatTheDestinationRefusesFailsAloneAndIsNamed(t *testing.T) {
	s := newRedriveStory(t).journaled()
	large := make([]byte, 3000)
	rand.Read(large)
	s.kafka.CreateTopic(t, s.orders, 1, 0)
	s.kafka.ProduceRecords(t, &kgo.Record{Topic: s.orders}, &kgo.Record{Topic: s.orders, Value: large}, &kgo.Record{Topic: s.orders, Value: bytes.Repeat([]byte("a"), 9000)}, &kgo.Record{Topic: s.orders})
	s.kafka.CreateTopicWith(t, s.payments, 1, texts{"max.message.bytes": "2000"})
	s.kafka.SetOffsets(t, s.group, s.orders, 4)
	s.kafka.SetOffsets(t, s.group, s.payments, 0)

	const all = "from = \"log\"\noffsets = { ORDERS = { 0 = [0, 1, 2, 3] } }\nto_topics = { ORDERS = \"PAYMENTS\" }"
	accept := s.named(`resolve = { "ORDERS:0" = "accept" }`)
	for range 2 {
		s.redrive(all, incident1).Apply().Fails(s.named("ORDERS:0 was not redriven in full: 1 record left"), "Offsets not copied: 1. MESSAGE_TOO_LARGE", accept)
		require.Equal(t, copiesIn{0: {0, 2, 3}}, s.copiesIn(s.payments))
	}
	require.Equal(t, keys(s, texts{"ORDERS:0": "failed"}), s.redriveResults().Outcomes)

	s.redrive(all, incident1+accept).Apply().Exits(0).Warns("resolve has accepted that: 1 record")
	require.Equal(t, redriveState{3, keys(s, texts{"ORDERS:0": "accepted"}), texts{}, true}, s.redriveResults())
	require.Equal(t, copiesIn{0: {0, 2, 3}}, s.copiesIn(s.payments))
}

func TestARedriveShowsNoRecordsContentsAnywhere(t *testing.T) {
	const secret = "top-secret-contents"
	s := newRedriveStory(t).withFinished(1)
	s.kafka.ProduceRecords(t, &kgo.Record{Topic: s.orders, Key: []byte(secret), Value: []byte(secret), Headers: []kgo.RecordHeader{{Key: secret, Value: []byte(secret)}}})
	s.kafka.SetOffsets(t, s.group, s.orders, 101)
	letter := s.letterAbout(0, 100)
	letter.Key, letter.Value, letter.Headers[5].Value = []byte(secret), []byte(secret), []byte(secret)
	s.kafka.ProduceRecords(t, letter)

	s.redrive(fromTheLetters, incident1)
	s.Shell(`export TF_LOG=TRACE TF_LOG_PATH=trace.log
	terraform plan -out saved > plan.txt && terraform show -json saved > plan.json && terraform apply saved > apply.txt`).Exits(0)
	s.expectCopies(copiesIn{0: {100}})
	shown := texts{"the journal": fmt.Sprint(s.kafka.Records(t, s.journal()))}
	for _, file := range []string{"trace.log", "plan.txt", "plan.json", "apply.txt", "terraform.tfstate"} {
		shown[file] = s.ReadFile(file)
	}
	shown["the snapshot and the private state"] = s.unpackedRedrive()
	for where, text := range shown {
		require.Contains(t, text, s.orders, where)
		require.NotContains(t, text, secret, where)
	}
}

func TestAFewLettersInALongLogCostFewFetches(t *testing.T) {
	s := newRedriveStory(t).journaled()
	s.kafka.CreateTopic(t, s.orders, 1, 0)
	for range 20 {
		records := make([]*kgo.Record, 2000)
		for i := range records {
			records[i] = &kgo.Record{Topic: s.orders, Value: make([]byte, 400)}
		}
		s.kafka.ProduceRecords(t, records...)
	}
	s.kafka.SetOffsets(t, s.group, s.orders, 40_000)
	s.kafka.CreateTopic(t, s.deadLetterTopic(), 1, 0)
	s.withLetters(0, 3, 19_000, 39_000).redrive(fromTheLetters, incident1).Apply().Exits(0)
	fetches := 0
	for _, request := range s.kafka.Requests(kafkatest.Fetch, "") {
		if len(request.Keys) > 0 && request.Keys[0] == s.orders+":0" {
			fetches++
		}
	}
	require.Equal(t, 6, fetches, "one for each letter in the plan, and one in the apply")
}

func TestARedriveRefusesArgumentsThatMeanNothing(t *testing.T) {
	s := newRedriveStory(t).withFinished(1)
	for selection, says := range (texts{
		`from = "log"`: "needs topics and since, or offsets",
		"since = \"2026-12-24T14:05:00Z\"\nuntil = \"2026-12-24T14:05:00Z\"": "must be after since",
		`since = "2026-12-24 14:05"`:                                         "has no time zone",
		`offsets = { ORDERS = { 0 = [-1] } }`:                                "-1 is not an offset",
		`offsets = { ORDERS = { first = [1] } }`:                             "is not a partition number",
		"":                                                                   "has no dead-letter topic",
		`dead_letter_topic = "dlq.typo"`:                                     "does not exist",
	}) {
		s.redrive(selection, incident1).Plan().Fails(says)
	}
	s.redrive(fromTheLetters, incident1)
	s.WriteFile("main.tf", strings.Replace(s.ReadFile("main.tf"), `group_id = "`, `group_id = "no-`, 1))
	s.Plan().Fails("cannot be read", "GROUP_ID_NOT_FOUND", "Check group_id")
}

func TestARedriveNamesTheGroupsThatItCannotCheck(t *testing.T) {
	s := newSimulatedStory(t, kafkatest.Options{}).withFinished(1).withLetters(0, 7)
	s.kafka.SetOffsets(t, "audit", s.orders, 100)
	s.kafka.Inject(t, kafkatest.Fault{API: kafkatest.Describe, Group: "audit", Effect: kafkatest.Reject(kerr.GroupAuthorizationFailed)})
	s.redrive(fromTheLetters, incident1).Plan().Exits(2).Warns(`may also reach 1 group that the principal may not DESCRIBE: "audit"`)
}

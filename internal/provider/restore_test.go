package provider_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clitest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

// backUp runs the backup guide, and returns a pipeline that has the file.
func (s *story) backUp(arguments ...string) *story {
	s.t.Helper()
	s.useExample("guides/backup/backup.tf")
	s.WriteFile("backup.tf", strings.Replace(s.ReadFile("backup.tf"), "{\n", "{\n"+strings.Join(arguments, ""), 1))
	s.useExample("guides/backup/backup.sh")
	s.Shell(s.ReadFile("backup.sh")).Exits(0)
	restorer := s.otherPipeline()
	restorer.WriteFile("backup.json", s.ReadFile("backup.json"))
	return restorer
}

const theBackup = "backup = file(\"backup.json\")\n"

func TestABackupIsRestoredWhateverItsGroupsAreCalled(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 20, 100)
	odd := s.group + "-a\r\nb, \"c\" ${d} é"
	s.kafka.SetOffsets(t, odd, s.orders, 70, 0)
	restorer := s.backUp()
	s.kafka.SetOffsets(t, s.group, s.orders, 0, 0)
	s.kafka.SetOffsets(t, odd, s.orders, 100, 100)

	restorer.fleet(theBackup+`group_pattern = "^GROUP$"`, `trigger = "one"`).Apply().Exits(0).Warns(" of 1 group: 0 to replay, 120 to skip")
	require.Empty(t, s.kafka.Writes(odd))
	restorer.WriteFile("main.tf", "")
	restorer.useExample("guides/backup/restore.tf")
	restorer.Apply().Exits(0)
	restorer.Plan().Quiet()
	s.expectStarts(offsets{"ORDERS:0": 20, "ORDERS:1": 100})
	require.Equal(t, keys(s, offsets{"ORDERS:0": 70, "ORDERS:1": 0}), s.kafka.StartOffsets(t, odd))
}

func TestABackupOfAnotherLogIsRefusedUnlessItIsSaidHowToMatchIt(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 20)
	restorer := s.backUp()
	whole := restorer.ReadFile("backup.json")
	for text, want := range (texts{whole[:len(whole)-3]: "cut short", strings.Replace(whole, `"format":2`, `"format":3`, 1): "upgrade the provider"}) {
		restorer.WriteFile("backup.json", text)
		restorer.fleet(theBackup, incident1).Apply().Fails(want)
	}
	restorer.WriteFile("backup.json", whole)

	s.kafka.DeleteTopic(t, s.orders)
	restorer.Apply().Fails("UNKNOWN_TOPIC_OR_PARTITION", "rename_topics")
	s.kafka.CreateTopic(t, s.orders, 1, 50)
	restorer.Apply().Fails("is not the one that was backed up", `match_by = "time"`)
	const atItsOffsets = theBackup + "match_by = \"offset\"\n"
	restorer.fleet(atItsOffsets+`rename_topics = { "typo" = "PAYMENTS" }`, incident1).Apply().Fails(`has no topic "typo"`)
	s.expectWrites(counts{})

	restorer.fleet(atItsOffsets, incident1).Apply().Exits(0).Warns("falls back to the log's start")
	require.Equal(t, kafkatest.Span(0, 49), s.kafka.Drain(t, s.group, s.orders, 50)[s.orders+":0"])
}

func TestAFailoverIsRefusedIfItWouldPassOverTheMirrorsTopic(t *testing.T) {
	primary := newStory(t)
	times := []time.Time{time.Now().Add(-3 * time.Minute), time.Now().Add(-2 * time.Minute), time.Now().Add(-time.Minute)}
	primary.kafka.CreateTopic(t, primary.orders, 1, 0)
	primary.kafka.ProduceAt(t, primary.orders, 0, times...)
	primary.kafka.SetOffsets(t, primary.group, primary.orders, 2)
	s := primary.backUp()
	var err error
	s.kafka, err = sharedStandby()
	require.NoError(t, err)
	s.WriteFile("provider.tf", clitest.ProviderBlock(s.kafka))
	const matched, creating = theBackup + "match_by = \"time\"\n", "create_group = true\n"
	s.kafka.CreateTopic(t, s.orders, 1, 0)

	// A restore that is done stays done when such a topic appears, with or without its state.
	s.fleet(matched, creating+`trigger = "GROUP-1"`).Apply().Exits(0).Warns("falls back to the log's start", "rename_topics")
	s.kafka.CreateTopic(t, "primary."+s.orders, 1, 0)
	s.kafka.ProduceAt(t, "primary."+s.orders, 0, times...)
	s.Plan().Quiet()
	s.loseState().Apply().Exits(0)

	const next = creating + `trigger = "GROUP-2"`
	line := s.named(`rename_topics = { "ORDERS" = "primary.ORDERS" }`)
	s.fleet(matched, next).Apply().Fails(s.named(`the mirror of topic "ORDERS" seems to be "primary.ORDERS"`), line)
	s.expectWrites(counts{"ORDERS:0": 1})
	s.fleet(matched+`rename_topics = { "ORDERS" = "ORDERS" }`, next).Plan().Exits(2).Warns("falls back to the log's start")

	s.fleet(matched+line, next).Apply().Exits(0)
	require.EqualValues(t, 2, s.kafka.StartOffsets(t, s.group)["primary."+s.orders+":0"])

	// One saved timestamp shows that the topic of the same name is a copy too.
	s.kafka.ProduceAt(t, s.orders, 0, times...)
	s.fleet(matched, creating+`trigger = "GROUP-3"`).Plan().Exits(2)
}

func TestTheNightlyBackupReplacesItsFileOnlyWithABackup(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 20)
	s.backUp()
	lastNight, guide := s.ReadFile("backup.json"), s.ReadFile("backup.tf")
	mistyped := strings.Replace(guide, s.group, s.group+"x", 1)
	for config, want := range (texts{
		mistyped: "Error: No share group matches",
		strings.Replace(mistyped, "fail_on_error ", "# ", 1):                               "Warning: No share group matches",
		strings.Replace(guide, "group_pattern ", "groups = { no-such-group = {} }\n# ", 1): "nothing to back up",
	}) {
		s.WriteFile("backup.tf", config)
		result := s.Shell("export TF_CLI_ARGS=-no-color\n" + s.ReadFile("backup.sh"))
		require.NotZero(t, result.Code, result.Output)
		require.Contains(t, result.Output, want)
		require.Equal(t, lastNight, s.ReadFile("backup.json"))
	}
}

func TestABackupWarnsOfAGroupThatItNamesAndThatDoesNotExist(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 20)
	s.useExample("guides/backup/backup.tf")
	s.WriteFile("backup.tf", strings.Replace(s.ReadFile("backup.tf"), "group_pattern ", s.named("groups = { GROUP = {}, GROUP-typo = {} }\n# "), 1))
	s.Apply().Exits(0).Warns("The backup has no partitions for 1 group", s.named(`"GROUP-typo"`))
}

func TestABackupThatWasChangedOrBadlySavedIsRefusedWithTheCause(t *testing.T) {
	s := newStory(t)
	s.seed(s.orders, 20)
	restorer := s.backUp().fleet(theBackup, incident1)
	whole := restorer.ReadFile("backup.json")
	for text, want := range (texts{
		strings.Replace(whole, `{"offset":20}`, `{"offset":60}`, 1):   "does not match its checksum",
		strings.Replace(whole, `{"offset":20}`, `{"offset":"20"}`, 1): `"offset" must be a whole number`,
		s.Run("output", "backup").Exits(0).Output:                     "saved without -raw",
		s.Run("output", "-json").Exits(0).Output:                      "saved without -raw",
		"[command]terraform-bin output -raw backup\n" + whole:         "other text around the backup",
	}) {
		restorer.WriteFile("backup.json", text)
		restorer.Apply().Fails(want)
	}
	s.expectWrites(counts{})

	restorer.WriteFile("backup.json", whole)
	restorer.Shell(`jq --sort-keys . backup.json | sed 's/$/\r/' > pretty.json && mv pretty.json backup.json`).Exits(0)
	restorer.Apply().Exits(0)
	s.expectWrites(counts{"ORDERS:0": 1})
}

func TestARestoreThatWouldExpandPastTheLimitIsRefusedFirst(t *testing.T) {
	s := newStory(t)
	s.kafka.CreateTopic(t, s.orders, 21, 0)
	groups := make([]string, 10_000)
	for i := range groups {
		groups[i] = fmt.Sprintf(`"GROUP-%d": {"ORDERS:0": {"offset": 0}}`, i)
	}
	s.WriteFile("backup.json", s.named(`{"backup": "terraform-provider-share", "format": 1, "cluster_id": "primary",
		"topics": {"ORDERS": {"id": "another", "partitions": 21}}, "groups": {`+strings.Join(groups, ",")+"}}"))
	s.fleet(theBackup+`match_by = "time"`, incident1).Plan().Fails("over 200000 partitions, which is the limit")
	require.Empty(t, s.kafka.Requests(kafkatest.Describe, s.group+"-0"))
}

func TestAnyFleetLeavesOutTheTopicsThatItExcludes(t *testing.T) {
	s := newStory(t).journaled()
	both, onlyPayments := s.group+"-both", s.group+"-payments"
	s.kafka.CreateTopic(t, s.orders, 1, 100)
	s.kafka.CreateTopic(t, s.payments, 1, 100)
	s.kafka.SetOffsets(t, both, s.orders, 100)
	s.kafka.SetOffsets(t, both, s.payments, 100)
	s.kafka.SetOffsets(t, onlyPayments, s.payments, 100)
	const withoutPayments = "exclude_topics = [\"PAYMENTS\"]\n"
	s.fleet(backTo40+`exclude_topics = ["PAYMENTS", "paymnets"]`, incident1).Apply().Exits(0).Warns(`exclude_topics has 1 name that the fleet has no target in: "paymnets".`)
	s.Plan().Quiet()
	require.Equal(t, keys(s, counts{"ORDERS:0": 1}), s.kafka.Writes(both))
	require.Empty(t, s.kafka.Writes(onlyPayments))

	s.fleet(backTo40, `trigger = "INC-2"`).Apply().Exits(0)
	s.kafka.DeleteTopic(t, s.payments)
	const undo = ofTheStory + "all_topics = { undo = \"INC-2\" }\n"
	s.fleet(undo, `trigger = "INC-3"`).Apply().Fails(both, s.named(`exclude_topics = ["PAYMENTS"]`))
	s.fleet(undo+withoutPayments, `trigger = "INC-3"`).Apply().Exits(0)
	require.Equal(t, keys(s, counts{"ORDERS:0": 3, "PAYMENTS:0": 1}), s.kafka.Writes(both))
}

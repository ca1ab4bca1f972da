package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/deadletter"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// A restore gives a group that it creates the settings that it does not have, before its offsets. Without
// them its first consumer could be given aborted records, or have what it rejects dropped.

// settingsOf is nil if the backup has none, or they are not to be restored.
func (r Restore) settingsOf(group string) map[string]string {
	if r.LeavesSettings {
		return nil
	}
	return r.Backup.Groups[group].Settings
}

// settingsByGroup leaves out the groups that have none.
func (r Restore) settingsByGroup(groups []string) map[string]map[string]string {
	all := map[string]map[string]string{}
	for _, group := range groups {
		if settings := r.settingsOf(group); len(settings) > 0 {
			all[group] = settings
		}
	}
	return all
}

func missingFrom(current kafka.Settings, saved map[string]string) kafka.SettingsChange {
	missing := maps.Clone(saved)
	maps.DeleteFunc(missing, func(name, _ string) bool {
		_, has := current[name]
		return has
	})
	return kafka.SettingsChange{Set: missing}
}

func (r *restoring) remarkOnSettings(ctx context.Context, groups []string) error {
	saved := r.settingsByGroup(groups)
	current, err := r.cluster.Settings(ctx, slices.Collect(maps.Keys(saved)))
	if err != nil {
		return err
	}
	setups := map[string][]deadletter.Setup{}
	for _, group := range groups {
		missing := missingFrom(current[group].Settings, saved[group])
		switch {
		case r.isNew[group] && !r.LeavesSettings && r.Backup.Groups[group].Settings == nil:
			r.preview.Remarks.add(UnknownSettings, group)
		case missing.IsEmpty():
		case r.isNew[group]:
			r.preview.Remarks.add(GetsSettings, group)
			setup := deadletter.SetupOf(func(name string) string { return cmp.Or(missing.Set[name], current[group].Settings[name].Value) })
			if missing.Set[deadletter.TopicSetting] != "" {
				setups[setup.Topic] = append(setups[setup.Topic], setup)
			}
		case current[group].Err == nil:
			r.preview.Remarks.add(LacksSettings, group)
		}
	}

	return r.remarkOnDeadLetters(ctx, setups)
}

// remarkOnDeadLetters takes the setups that the new groups get, by topic.
func (r *restoring) remarkOnDeadLetters(ctx context.Context, setups map[string][]deadletter.Setup) error {
	topics := slices.Sorted(maps.Keys(setups))
	verdicts, err := deadletter.JudgeTopics(ctx, r.cluster, topics)
	drops := func(setup deadletter.Setup) bool { return len(verdicts.For(setup).Faults) > 0 }
	for _, topic := range topics {
		switch {
		case slices.ContainsFunc(setups[topic], drops):
			r.preview.Remarks.add(DropsDeadLetters, topic)
		case verdicts.For(setups[topic][0]).CompactsLetters:
			r.preview.Remarks.add(CompactsDeadLetters, topic)
		}
	}
	return err
}

// settingsToGive has what each new group lacks.
type settingsToGive map[string]kafka.SettingsChange

// checkSettings asks Kafka whether it would take what those of some groups lack that do not exist. It writes nothing.
func (e *Engine) checkSettings(ctx context.Context, job Job, groups []string) (settingsToGive, []Problem, error) {
	if !job.Arguments.CreateGroup {
		return nil, nil, nil
	}
	changes, refusals, err := e.findMissingSettings(ctx, job, groups)
	if err != nil {
		return nil, nil, err
	}
	lacking := slices.Sorted(maps.Keys(changes))
	answers := make([]error, len(lacking))
	err = e.each(ctx, "Checked the settings of", lacking, readsAtOnce, func(ctx context.Context, i int) error {
		ctx, cancel := context.WithTimeout(ctx, job.Budget)
		defer cancel()
		answers[i] = e.Cluster.ValidateSettings(ctx, lacking[i], changes[lacking[i]])
		return nil
	})
	for i, answer := range answers {
		if refusal, isRefusal := errors.AsType[*status.Error](answer); isRefusal {
			refusals[lacking[i]] = refusal
		} else if answer != nil {
			return nil, nil, answer
		}
	}
	if err != nil || len(refusals) == 0 {
		return changes, nil, err
	}
	refused := slices.Sorted(maps.Keys(refusals))
	return nil, []Problem{{Kind: SettingsRefused, Name: refused[0], Err: refusals[refused[0]], Groups: sampleOf(refused)}}, nil
}

func (e *Engine) findMissingSettings(ctx context.Context, job Job, groups []string) (settingsToGive, kafka.Failures, error) {
	ctx, cancel := context.WithTimeout(ctx, job.Budget)
	defer cancel()
	saved := job.Plan.Settings
	groups = slices.DeleteFunc(slices.Clone(groups), func(group string) bool { return saved[group] == nil })
	described, err := e.Cluster.DescribeShareGroups(ctx, groups)
	if err != nil {
		return nil, nil, err
	}
	groups = slices.DeleteFunc(groups, func(group string) bool { return described[group].Err == nil })
	current, err := e.Cluster.Settings(ctx, groups)

	changes, refusals := settingsToGive{}, kafka.Failures{}
	for group, own := range current {
		missing := missingFrom(own.Settings, saved[group])
		switch {
		case !described[group].Err.HasCode(status.GroupIDNotFound):
			refusals[group] = described[group].Err
		case own.Err != nil:
			refusals[group] = own.Err
		case !missing.IsEmpty():
			changes[group] = missing
		}
	}
	return changes, refusals, err
}

// giveSettings must succeed before the group's offsets are written.
func (e *Engine) giveSettings(ctx context.Context, group string, change kafka.SettingsChange, budget time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, budget)
	defer cancel()
	result, err := e.Cluster.ChangeSettings(ctx, group, change)
	if err != nil || result.Outcome == status.Succeeded {
		return err
	}
	failure := *result.Err
	failure.Message = fmt.Sprintf("The group did not get the backup's settings, which come before its offsets. %s", failure.Message)
	return &failure
}

package fleet

import (
	"context"
	"maps"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/backup"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// pinned is what a plan keeps of its groups' pins.
type pinned struct {
	pins     pins
	previews []GroupPreview
	// logs is by topic.
	logs map[string]run.Log
	// listed has the topics that all_topics stands for in any group, excluded or not.
	listed     map[string]bool
	partitions int
}

// pinAll surveys the groups in waves, each of which reads its topics and logs once.
func (e *Engine) pinAll(ctx context.Context, groups []string, specs map[string]request.Spec, moment reset.Moment, budget time.Duration) (*pinned, error) {
	resets := e.Resets.ForGroups(groups)
	read := &pinned{pins: make(pins, len(groups)), logs: map[string]run.Log{}, listed: map[string]bool{}}
	pinWave := func(ctx context.Context, wave []request.Spec) ([]*reset.Pin, error) {
		return resets.PinAll(ctx, wave, moment)
	}
	err := inWaves(ctx, specsOf(groups, specs), budget, pinWave, func(group string, pin *reset.Pin) error {
		e.tellProgress(ctx, "Planned", len(read.pins)+1, len(groups))
		dry := pin.DryRun()
		dry.Notices = append(dry.Notices, resets.SkipsReplayedByUndo(ctx, pin.Request(), dry.Moves)...)
		return read.add(group, pin, dry)
	})
	return read, err
}

func (p *pinned) add(group string, pin *reset.Pin, dry reset.DryRun) error {
	encoded, err := pin.MarshalJSON()
	if err != nil {
		return err
	}
	p.pins[group] = encoded
	p.previews = append(p.previews, previewOfDryRun(group, dry, pin.Members()))
	maps.Copy(p.logs, pin.Logs())
	for _, topic := range pin.AllTopics() {
		p.listed[topic] = true
	}
	p.partitions += len(dry.Rows)
	return backup.CheckSize(0, p.partitions)
}

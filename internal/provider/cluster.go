package provider

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform.local/kafka/terraform-provider-share/internal/drift"
	"terraform.local/kafka/terraform-provider-share/internal/fleet"
	"terraform.local/kafka/terraform-provider-share/internal/journal"
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/monitor"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/position"
	"terraform.local/kafka/terraform-provider-share/internal/redrive"
	"terraform.local/kafka/terraform-provider-share/internal/request"
	"terraform.local/kafka/terraform-provider-share/internal/reset"
	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// cluster is what all of a provider's types share: one client, and one engine so
// that resets of the same group take turns.
type cluster struct {
	// These are nil while the provider block has unknown values.
	client    *kafka.Client
	positions *position.Reader
	engine    *reset.Engine
	fleets    *fleet.Engine
	redrives  *redrive.Engine
	drift     *drift.Checker
	monitor   *monitor.Monitor
	// journal is also nil if it is off, and journalTopic is then null.
	journal      *journal.Journal
	journalTopic types.String
	timeout      time.Duration
	written      *writtenResets
	claims       claims
	readPlans    readPlans
}

// connect takes a provider block whose values are all known. It does not dial.
func (c *cluster) connect(ctx context.Context, model providerModel, newClient func(kafka.Config) (*kafka.Client, error), diags *diag.Diagnostics) {
	topic := parsed(newReader(diags), path.Root("journal_topic"), c.journalTopic, valid(names.ValidateTopic))
	retention := model.journalRetention(diags)
	config := model.clientConfig(ctx, diags)
	if diags.HasError() {
		return
	}
	config.Progress = func(ctx context.Context, message string) { tflog.Info(ctx, message) }
	var err error
	if c.client, err = newClient(config); err != nil {
		diags.AddError("The provider cannot be configured", err.Error())
		return
	}
	var history journal.History = journal.NewMemory()
	if topic != "" {
		c.journal = journal.New(c.client, topic, cmp.Or(model.JournalActor.ValueString(), journal.DefaultActor(os.Getenv))).WithRetention(retention)
		history = c.journal
	}
	offsets := shareoffsets.New(c.client)
	c.positions = position.NewReader(c.client, offsets, exactnessOf(model.ExactPositions))
	c.drift = &drift.Checker{Cluster: c.client, Positions: c.positions}
	c.monitor = &monitor.Monitor{Cluster: c.client, Positions: c.positions}
	c.engine = reset.NewEngine(c.client, offsets, c.positions, history, wording.Cause, time.Now)
	c.fleets = &fleet.Engine{Cluster: c.client, Positions: c.positions, Resets: c.engine, Journal: c.journal}
	c.redrives = &redrive.Engine{Cluster: c.client, Offsets: offsets, Positions: c.positions, Journal: c.journal}
	c.timeout = cmp.Or(time.Duration(model.Timeout.ValueInt64())*time.Second, defaultTimeout)
}

func exactnessOf(exactPositions types.Bool) position.Exactness {
	switch {
	case exactPositions.IsNull():
		return position.WherePossible
	case exactPositions.ValueBool():
		return position.Always
	}
	return position.Never
}

// isJournalDue reports whether an update must bring a state and the journal together. While
// the topic is not known, any update may have to.
func (c *cluster) isJournalDue(mark reset.JournalMark, isEdited bool) bool {
	switch topic := c.journalTopic; {
	case topic.IsUnknown():
		return isEdited
	case topic.IsNull():
		return false
	default:
		return mark.AsksForUpdate(topic.ValueString())
	}
}

// warnOfRetention is for the plan of anything that may write.
func (c *cluster) warnOfRetention(diags *diag.Diagnostics) {
	if c.journal != nil && c.journal.Retention() != journal.Forever {
		note := wording.JournalRetention(c.journal.Retention())
		diags.AddWarning(note.Summary, note.Detail)
	}
}

func (c *cluster) voice(spec request.Spec, stage wording.Stage) wording.Voice {
	return wording.Voice{Spec: spec, Stage: stage, HasJournal: !c.journalTopic.IsNull()}
}

// clusterOf unwraps the provider's data, which is nil during validation.
func clusterOf(providerData any) *cluster {
	if shared, ok := providerData.(*cluster); ok {
		return shared
	}
	return &cluster{timeout: defaultTimeout, written: &writtenResets{}}
}

func (c *cluster) isKnown() bool { return c.client != nil }

var errClusterUnknown = errors.New("the provider block has values that are not known until apply")

// requireKnown is for a data source that has no honest result without the cluster.
func (c *cluster) requireKnown(diags *diag.Diagnostics) {
	if !c.isKnown() {
		diags.AddError("The provider is not configured yet", wording.Sentence(errClusterUnknown)+" Add depends_on for the resources that it refers to.")
	}
}

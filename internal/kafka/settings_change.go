package kafka

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// spreadTimeout is how long brokers get to learn of a change from the controller.
// They usually need milliseconds.
const spreadTimeout = 5 * time.Second

// ValidateSettings asks whether Kafka would accept a change, and writes nothing.
// A refusal is an [*status.Error].
func (c *Client) ValidateSettings(ctx context.Context, group string, change SettingsChange) error {
	response, err := askAny(ctx, c, func(ctx context.Context, b *broker) (*kmsg.IncrementalAlterConfigsResponse, error) {
		request := change.request(group)
		request.ValidateOnly = true
		return request.RequestWith(ctx, b)
	})
	if err != nil {
		return err
	}
	answer, refusal := settingsVerdicts(response).Lookup(group)
	if refusal == nil {
		refusal = answer.Err
	}
	if refusal != nil {
		return refusal
	}
	return nil
}

// ChangeSettings applies the whole change or none of it, in the time that ctx has
// left. It then waits for the brokers to show the change, so that neither the next
// read nor a consumer started next finds the old values. A change whose reply was
// lost has succeeded if they show it.
func (c *Client) ChangeSettings(ctx context.Context, group string, change SettingsChange) (Result, error) {
	if err := names.ValidateGroupID(group); err != nil {
		return Result{}, Invalid(err)
	}
	if change.IsEmpty() {
		return Result{Outcome: status.Succeeded}, nil
	}
	result := sendToGroup(ctx, c, Mutation[string]{
		Group:    group,
		API:      kmsg.IncrementalAlterConfigs,
		Refusals: append([]status.Code{status.NotCoordinator}, status.SettingFaults...),
		Request:  func([]string) kmsg.Request { return change.request(group) },
		Verdicts: func(reply kmsg.Response) (*status.Error, Answers[string, Verdict]) {
			return nil, settingsVerdicts(reply.(*kmsg.IncrementalAlterConfigsResponse))
		},
	}, func() bool { return true })
	if (result.Outcome == status.Succeeded || result.Outcome == status.Unknown) && c.awaitChange(ctx, group, change) {
		return Result{Outcome: status.Succeeded}, nil
	}
	return result, nil
}

func (c SettingsChange) request(group string) *kmsg.IncrementalAlterConfigsRequest {
	type config = kmsg.IncrementalAlterConfigsRequestResourceConfig
	resource := kmsg.IncrementalAlterConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: group}
	for _, name := range slices.Sorted(maps.Keys(c.Set)) {
		resource.Configs = append(resource.Configs, config{Name: name, Op: kmsg.IncrementalAlterConfigOpSet, Value: new(c.Set[name])})
	}
	for _, name := range c.Remove {
		resource.Configs = append(resource.Configs, config{Name: name, Op: kmsg.IncrementalAlterConfigOpDelete})
	}
	request := kmsg.NewPtrIncrementalAlterConfigsRequest()
	request.Resources = append(request.Resources, resource)
	return request
}

func settingsVerdicts(response *kmsg.IncrementalAlterConfigsResponse) Answers[string, Verdict] {
	verdicts := Answers[string, Verdict]{}
	for _, r := range response.Resources {
		verdicts.Add(r.ResourceName, &Verdict{status.BrokerError(r.ErrorCode, r.ErrorMessage).OnGroup("ALTER_CONFIGS", r.ResourceName)})
	}
	return verdicts
}

// awaitChange waits for every broker that answers, and reports whether any of
// them showed the change.
func (c *Client) awaitChange(ctx context.Context, group string, change SettingsChange) bool {
	ctx, cancel := context.WithTimeout(ctx, spreadTimeout)
	defer cancel()
	var shown atomic.Bool
	var asking sync.WaitGroup
	for _, address := range c.advertisedAddresses() {
		asking.Go(func() {
			l, err := c.takeLine(ctx, address)
			if err != nil {
				return
			}
			defer c.leaveLine(l)
			for range Backoff(spreadTimeout).Tries(ctx) {
				groups, err := describeSettings(ctx, l, []string{group})
				if err != nil || groups[group].Err != nil {
					return
				}
				if change.ShowsIn(groups[group].Settings) {
					shown.Store(true)
					return
				}
			}
		})
	}
	asking.Wait()
	return shown.Load()
}

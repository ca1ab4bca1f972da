package kafka

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Setting is the value of one dynamic setting, as the broker spells it.
type Setting struct {
	Value string
	kind  kmsg.ConfigType
}

// Means reports whether a broker that was given text would show this value.
// Kafka parses a value by its type and prints it again, so "020000" reads "20000".
func (s Setting) Means(text string) bool { return s.canonical(text) == s.canonical(s.Value) }

func (s Setting) canonical(text string) string {
	text = strings.TrimFunc(text, func(r rune) bool { return r <= ' ' }) // As Java trims.
	switch s.kind {
	case kmsg.ConfigTypeBoolean:
		return strings.ToLower(text)
	case kmsg.ConfigTypeShort, kmsg.ConfigTypeInt, kmsg.ConfigTypeLong:
		if number, err := strconv.ParseInt(text, 10, 64); err == nil {
			return strconv.FormatInt(number, 10)
		}
	case kmsg.ConfigTypeDouble:
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			return strconv.FormatFloat(number, 'g', -1, 64)
		}
	case kmsg.ConfigTypeList:
		items := strings.Split(text, ",")
		for i := range items {
			items[i] = strings.TrimSpace(items[i])
		}
		return strings.Join(items, ",")
	default:
	}
	return text
}

// Settings holds what has been set for one group ID, by name. Defaults are left
// out. An ID can have settings before its group exists, and keeps them after.
type Settings map[string]Setting

// Values has each setting's.
func (s Settings) Values() map[string]string {
	values := make(map[string]string, len(s))
	for name, setting := range s {
		values[name] = setting.Value
	}
	return values
}

// StartSetting says where a group starts in a partition in which it has no offset. By default that is the log's end.
const StartSetting = "share.auto.offset.reset"

// GroupSettings is a group's settings, or why they cannot be read.
type GroupSettings struct {
	Settings Settings
	Err      *status.Error
}

// Settings returns one entry for each ID, from one request. kadm has no call for it.
func (c *Client) Settings(ctx context.Context, ids []string) (map[string]GroupSettings, error) {
	if len(ids) == 0 {
		return map[string]GroupSettings{}, nil
	}
	return askAny(ctx, c, func(ctx context.Context, b *broker) (map[string]GroupSettings, error) {
		return describeSettings(ctx, b, ids)
	})
}

// SettingsOf is [Client.Settings] for one group, whose failure is the call's.
func (c *Client) SettingsOf(ctx context.Context, id string) (Settings, error) {
	groups, err := c.Settings(ctx, []string{id})
	if err == nil && groups[id].Err != nil {
		return nil, groups[id].Err
	}
	return groups[id].Settings, err
}

func describeSettings(ctx context.Context, to kmsg.Requestor, ids []string) (map[string]GroupSettings, error) {
	request := kmsg.NewPtrDescribeConfigsRequest()
	for _, id := range ids {
		request.Resources = append(request.Resources, kmsg.DescribeConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: id})
	}
	response, err := request.RequestWith(ctx, to)
	if err != nil {
		return nil, err
	}
	groups := make(map[string]GroupSettings, len(ids))
	answers := IndexAnswers(response.Resources, func(r *kmsg.DescribeConfigsResponseResource) string { return r.ResourceName })
	for _, id := range ids {
		answer, err := answers.Lookup(id)
		if err == nil {
			err = status.BrokerError(answer.ErrorCode, answer.ErrorMessage).OnGroup("DESCRIBE_CONFIGS", id)
		}
		if err != nil {
			groups[id] = GroupSettings{Err: err}
			continue
		}
		settings := Settings{}
		for _, config := range answer.Configs {
			if config.Source == kmsg.ConfigSourceGroupConfig {
				settings[config.Name] = Setting{Value: text(config.Value), kind: config.ConfigType}
			}
		}
		groups[id] = GroupSettings{Settings: settings}
	}
	return groups, nil
}

// SettingsChange names the settings to change. All others are left alone.
type SettingsChange struct {
	Set    map[string]string
	Remove []string
}

// ChangeBetween returns the change that turns one set of values into another.
func ChangeBetween(from, to map[string]string) SettingsChange {
	change := SettingsChange{Set: map[string]string{}}
	for name, value := range to {
		if before, had := from[name]; !had || before != value {
			change.Set[name] = value
		}
	}
	for name := range from {
		if _, kept := to[name]; !kept {
			change.Remove = append(change.Remove, name)
		}
	}
	slices.Sort(change.Remove)
	return change
}

// IsEmpty reports whether there is nothing to send.
func (c SettingsChange) IsEmpty() bool { return len(c.Set)+len(c.Remove) == 0 }

// ShowsIn reports whether settings are as the change leaves them.
func (c SettingsChange) ShowsIn(settings Settings) bool {
	for name, value := range c.Set {
		if setting, ok := settings[name]; !ok || !setting.Means(value) {
			return false
		}
	}
	return !slices.ContainsFunc(c.Remove, func(name string) bool {
		_, ok := settings[name]
		return ok
	})
}

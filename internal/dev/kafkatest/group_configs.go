package kafkatest

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// GroupConfigs reads the dynamic settings that a group has, as the broker spells them.
func (c *Cluster) GroupConfigs(t TB, group string) map[string]string {
	t.Helper()
	c.AwaitMetadata(t)
	request := &kmsg.DescribeConfigsRequest{Resources: []kmsg.DescribeConfigsRequestResource{{ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: group}}}
	configs := map[string]string{}
	do(t, "reading the settings of "+group, func(ctx context.Context) error {
		response, err := request.RequestWith(ctx, c.client)
		if err != nil {
			return err
		}
		for _, config := range response.Resources[0].Configs {
			if config.Source == kmsg.ConfigSourceGroupConfig {
				configs[config.Name] = *config.Value
			}
		}
		return kerr.ErrorForCode(response.Resources[0].ErrorCode)
	})
	return configs
}

// ConfigsTool is the class behind kafka-configs.sh.
const ConfigsTool = "org.apache.kafka.tools.ConfigCommand"

// RejectGroup answers a request that changes settings or deletes groups with an
// error for each group, and applies nothing.
func RejectGroup(err *kerr.Error) Effect {
	return func(c call) (kmsg.Response, error) { return refuseGroups(c.request, err, FaultMessage), nil }
}

// ExceptValidation applies an effect to real changes of settings, and lets those
// through that only ask for validation.
func ExceptValidation(effect Effect) Effect {
	return func(c call) (kmsg.Response, error) {
		if c.request.(*kmsg.IncrementalAlterConfigsRequest).ValidateOnly {
			return c.next(c.request)
		}
		return effect(c)
	}
}

// NoSettingsYet answers a read of settings as a broker does that has heard of none.
func NoSettingsYet(c call) (kmsg.Response, error) {
	return c.then(func(response kmsg.Response) {
		resources := response.(*kmsg.DescribeConfigsResponse).Resources
		for i := range resources {
			resources[i].Configs = nil
		}
	})
}

func refuseGroups(request kmsg.Request, err *kerr.Error, message string) kmsg.Response {
	response := request.ResponseKind()
	for _, group := range groupsOf(request) {
		switch r := response.(type) {
		case *kmsg.DeleteGroupsResponse:
			r.Groups = append(r.Groups, kmsg.DeleteGroupsResponseGroup{Group: group, ErrorCode: err.Code})
		case *kmsg.IncrementalAlterConfigsResponse:
			r.Resources = append(r.Resources, kmsg.IncrementalAlterConfigsResponseResource{
				ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: group, ErrorCode: err.Code, ErrorMessage: &message,
			})
		}
	}
	return response
}

// groupConfigRule is what the real test brokers accept for one setting: one
// of some words, or else a number in a range.
type groupConfigRule struct {
	words    []string
	min, max int
}

// groupConfigRules has the share settings of Kafka 4.2. kfake checks only names.
var groupConfigRules = map[string]groupConfigRule{
	"share.auto.offset.reset":       {words: []string{"earliest", "latest", "by_duration"}},
	"share.isolation.level":         {words: []string{"read_committed", "read_uncommitted"}},
	"share.record.lock.duration.ms": {min: 15_000, max: 60_000},
	"share.session.timeout.ms":      {min: 8_000, max: 60_000},
	"share.heartbeat.interval.ms":   {min: 500, max: 15_000},
}

func (r groupConfigRule) parse(value string) (respelled string, valid bool) {
	value = strings.TrimSpace(value)
	if r.words != nil {
		word, _, _ := strings.Cut(value, ":")
		return value, slices.Contains(r.words, word)
	}
	number, err := strconv.Atoi(value)
	return strconv.Itoa(number), err == nil && number >= r.min && number <= r.max
}

// alterGroupConfigs refuses a whole request for one bad setting, and names it.
func alterGroupConfigs(next exchange, request *kmsg.IncrementalAlterConfigsRequest) (kmsg.Response, error) {
	for _, resource := range request.Resources {
		for _, config := range resource.Configs {
			if resource.ResourceType != kmsg.ConfigResourceTypeGroupConfig || config.Value == nil {
				continue
			}
			rule, known := groupConfigRules[config.Name]
			if _, valid := rule.parse(*config.Value); known && !valid {
				return refuseGroups(request, kerr.InvalidConfig, fmt.Sprintf("Invalid value %s for configuration %s", *config.Value, config.Name)), nil
			}
		}
	}
	return next(request)
}

// describeGroupConfigs gives each value its type, and prints it as parsed.
func describeGroupConfigs(next exchange, request *kmsg.DescribeConfigsRequest) (kmsg.Response, error) {
	response, err := next(request)
	if err != nil {
		return nil, err
	}
	for _, resource := range response.(*kmsg.DescribeConfigsResponse).Resources {
		for i := range resource.Configs {
			config := &resource.Configs[i]
			rule, known := groupConfigRules[config.Name]
			if !known || config.Source != kmsg.ConfigSourceGroupConfig || config.Value == nil {
				continue
			}
			respelled, _ := rule.parse(*config.Value)
			config.Value, config.ConfigType = &respelled, kmsg.ConfigTypeInt
			if rule.words != nil {
				config.ConfigType = kmsg.ConfigTypeString
			}
		}
	}
	return response, nil
}

// deleteGroups lets a group's offsets go with it.
func (s *simulation) deleteGroups(next exchange, request *kmsg.DeleteGroupsRequest) (kmsg.Response, error) {
	response, err := next(request)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, g := range response.(*kmsg.DeleteGroupsResponse).Groups {
		if g.ErrorCode == 0 {
			maps.DeleteFunc(s.written, func(key stateKey, _ writtenOffset) bool { return key.group == g.Group })
			maps.DeleteFunc(s.forgotten, func(key stateKey, _ bool) bool { return key.group == g.Group })
		}
	}
	return response, nil
}

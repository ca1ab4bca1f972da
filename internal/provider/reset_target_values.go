package provider

import (
	"errors"
	"fmt"
	"math"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

func (r targetReader) parseTarget(name, text string) (request.Target, error) {
	switch name {
	case "to":
		kind, err := parseEnd(text)
		return request.Target{Kind: kind}, err
	case "to_offset":
		offset, err := parseOffset(text)
		return request.Target{Kind: request.ToOffset, Number: offset}, err
	case "to_datetime":
		at, err := request.ParseTime(text)
		return request.Target{Kind: request.ToTime, Number: at.UnixMilli()}, err
	case "by_duration":
		length, err := request.ParseDuration(text)
		return request.Target{Kind: request.ByDuration, Number: length.Milliseconds()}, err
	case "shift_by":
		shift, err := parseWhole(text)
		return request.Target{Kind: request.ShiftBy, Number: shift}, err
	case "from_group":
		if text != "" && text == r.group {
			return request.Target{}, errors.New("from_group names the group being reset: name the group to copy from")
		}
		return request.Target{Kind: request.FromGroup, Group: text}, names.ValidateGroupID(text)
	case "undo":
		return request.Target{Kind: request.Undo, Trigger: text}, nil
	case "delete":
		return request.Target{Kind: request.Delete}, nil
	}
	return request.Target{}, fmt.Errorf("%q is not a target", name)
}

func parseSkipped(text string) (int64, error) {
	offset, err := parseWhole(text)
	return offset, mustBe(err == nil && offset >= 0 && offset < math.MaxInt64, "a list of offsets, such as [137]")
}

func parseEnd(text string) (request.Kind, error) {
	if kind := request.Kind(text); kind == request.ToEarliest || kind == request.ToLatest {
		return kind, nil
	}
	return "", fmt.Errorf(`%q is not an end of the log: use "earliest" or "latest"`, text)
}

func parseMissing(text string) (request.Kind, error) {
	if kind, err := parseEnd(text); err == nil || text == "error" {
		return kind, nil
	}
	return "", fmt.Errorf(`%q is not a choice: use "error", "earliest" or "latest"`, text)
}

func parseOffset(text string) (int64, error) {
	offset, err := parseWhole(text)
	if err == nil && offset < 0 {
		err = fmt.Errorf(`offset %d is negative: for the ends of the log use to = "earliest" or "latest"`, offset)
	}
	return offset, err
}

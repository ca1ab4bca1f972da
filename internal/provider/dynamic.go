package provider

import (
	"context"
	"errors"
	"maps"
	"math/big"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Terraform drops a nested key that a schema lacks, without a word. So arguments whose
// keys matter are dynamically typed, and read with what is here.

func untyped(value attr.Value) tftypes.Value {
	raw, _ := value.ToTerraformValue(context.Background()) // It came from one.
	return raw
}

// fields reads a map or an object. It reports false for one that is unknown or refused.
func (r reader) fields(at path.Path, value tftypes.Value, example string) (attributes, bool) {
	var fields attributes
	if !value.IsKnown() || !r.check(at, mustBe(value.As(&fields) == nil, example)) {
		return nil, false
	}
	return fields, true
}

func withoutNulls(fields attributes) attributes {
	fields = maps.Clone(fields)
	maps.DeleteFunc(fields, func(_ string, value tftypes.Value) bool { return value.IsNull() })
	return fields
}

// mustBe refuses a value that is not ok, and says what it must be.
func mustBe(ok bool, what string) error {
	if ok {
		return nil
	}
	return errors.New("this must be " + what)
}

// scalar goes by way of text, as a map of mixed values arrives as one of strings. It
// reports false for a value that is unknown or refused.
func scalar[T any](r reader, at path.Path, value tftypes.Value, parse func(string) (T, error)) (result T, ok bool) {
	var text string
	var number big.Float
	var flag bool
	switch {
	case !value.IsKnown():
		return result, false
	case value.IsNull():
		return result, r.check(at, errNull)
	case value.As(&text) == nil:
	case value.As(&number) == nil:
		text = number.Text('f', -1)
	case value.As(&flag) == nil:
		text = strconv.FormatBool(flag)
	default:
		return result, r.check(at, mustBe(false, "a single value, not a list or a map"))
	}
	result, err := parse(text)
	return result, r.check(at, err)
}

func parseWhole(text string) (int64, error) {
	number, err := strconv.ParseInt(text, 10, 64)
	return number, mustBe(err == nil, "a whole number")
}

func parseFlag(text string) (bool, error) {
	return text == "true", mustBe(text == "true" || text == "false", "true or false")
}

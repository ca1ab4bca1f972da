package provider

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

// reader turns configuration into plain values, and reports each fault on its
// attribute. It passes over unknown values, so the same code serves validate, plan
// and apply; what it returns is whole only if the configuration is fully known.
type reader struct {
	diags *diag.Diagnostics
	// deepest, if set, is as far as a diagnostic may point.
	deepest *path.Path
}

func newReader(diags *diag.Diagnostics) reader { return reader{diags: diags} }

// within returns the reader for the elements of a map.
func (r reader) within(at path.Path, elements map[string]attr.Value) reader {
	if r.deepest == nil && !canPointInto(elements) {
		r.deepest = &at
	}
	return r
}

// check reports whether err is nil, and otherwise adds it.
func (r reader) check(at path.Path, err error) bool {
	if err != nil {
		r.diags.AddAttributeError(*cmp.Or(r.deepest, &at), "Invalid "+at.String(), wording.Sentence(err))
	}
	return err == nil
}

func isSet(value attr.Value) bool { return !value.IsNull() && !value.IsUnknown() }

var errNull = errors.New("null is not allowed here: give a value, or leave the element out")

// element reports whether an element of a collection has a value to read.
func (r reader) element(at path.Path, value attr.Value) bool {
	if value.IsNull() {
		r.check(at, errNull)
	}
	return isSet(value)
}

// parsed reads an optional string.
func parsed[T any](r reader, at path.Path, value types.String, parse func(string) (T, error)) (result T) {
	if isSet(value) {
		var err error
		result, err = parse(value.ValueString())
		r.check(at, err)
	}
	return result
}

// valid adapts a validation to [parsed].
func valid(validate func(string) error) func(string) (string, error) {
	return func(text string) (string, error) { return text, validate(text) }
}

func (r reader) partitionNumbers(at path.Path, list []tftypes.Value) (numbers []int32) {
	seen := map[int64]bool{}
	for i, element := range list {
		number, isRead := scalar(r, at.AtListIndex(i), element, parseWhole)
		switch {
		case !isRead:
		case number < 0 || number > math.MaxInt32:
			r.check(at.AtListIndex(i), fmt.Errorf("%d is not a partition number: use 0, 1, 2 and so on", number))
		case seen[number]:
			r.check(at.AtListIndex(i), fmt.Errorf("partition %d is named twice", number))
		default:
			seen[number] = true
			numbers = append(numbers, int32(number))
		}
	}
	return numbers
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

package provider

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// conform gives a dynamically typed argument a type, with the conversions that Terraform
// would make. Terraform itself would drop an unknown key without a word, and this refuses it.
func (r reader) conform(at path.Path, value tftypes.Value, want tftypes.Type) tftypes.Value {
	unknown := tftypes.NewValue(want, tftypes.UnknownValue) // It is passed over from here on.
	if !value.IsKnown() {
		return unknown
	}
	if value.IsNull() {
		return tftypes.NewValue(want, nil)
	}
	var elements []tftypes.Value
	var fields attributes
	switch want := want.(type) {
	case tftypes.List:
		if !r.check(at, expect(value.As(&elements) == nil, "a list, such as [0, 1]")) {
			return unknown
		}
		conformed := make([]tftypes.Value, len(elements))
		for i, element := range elements {
			conformed[i] = r.conform(at.AtListIndex(i), element, want.ElementType)
		}
		return tftypes.NewValue(want, conformed)
	case tftypes.Map:
		if !r.check(at, expect(value.As(&fields) == nil, "a map, in braces")) {
			return unknown
		}
		conformed := attributes{}
		for _, key := range sortedKeys(fields) {
			// A null topic is absent. A null offset is refused later, as a reset refuses it.
			if !fields[key].IsNull() || want.ElementType.Is(tftypes.Number) {
				conformed[key] = r.conform(at.AtMapKey(key), fields[key], want.ElementType)
			}
		}
		return tftypes.NewValue(want, conformed)
	case tftypes.Object:
		if !r.check(at, expect(value.As(&fields) == nil, `a target, such as { to = "earliest" }`)) || !r.knowsKeys(at, fields, want) {
			return unknown
		}
		conformed := attributes{}
		for name, itsType := range want.AttributeTypes {
			conformed[name] = r.conform(at.AtName(name), fields[name], itsType)
		}
		return tftypes.NewValue(want, conformed)
	}
	converted, err := convertScalar(value, want)
	if !r.check(at, err) {
		return unknown
	}
	return converted
}

func expect(ok bool, what string) error {
	if ok {
		return nil
	}
	return errors.New("this must be " + what)
}

// convertScalar goes by way of text, as a map of mixed values arrives as one of strings.
func convertScalar(value tftypes.Value, want tftypes.Type) (tftypes.Value, error) {
	var text string
	var number big.Float
	var flag bool
	isScalar := true
	switch {
	case value.As(&text) == nil:
	case value.As(&number) == nil:
		text = number.Text('f', -1)
	case value.As(&flag) == nil:
		text = strconv.FormatBool(flag)
	default:
		isScalar = false
	}
	switch {
	case want.Is(tftypes.Number):
		whole, err := strconv.ParseInt(text, 10, 64)
		return tftypes.NewValue(want, whole), expect(err == nil, "a whole number")
	case want.Is(tftypes.Bool):
		return tftypes.NewValue(want, text == "true"), expect(text == "true" || text == "false", "true or false")
	}
	return tftypes.NewValue(want, text), expect(isScalar, "text, in quotes")
}

// knowsKeys refuses each unknown key whose value is not null.
func (r reader) knowsKeys(at path.Path, fields attributes, want tftypes.Object) bool {
	known, all := sortedKeys(want.AttributeTypes), true
	for _, key := range sortedKeys(fields) {
		if slices.Contains(known, key) || fields[key].IsNull() {
			continue
		}
		nearest := slices.MinFunc(known, func(a, b string) int {
			return cmp.Compare(levenshtein.Match(strings.ToLower(key), b, nil), levenshtein.Match(strings.ToLower(key), a, nil))
		})
		text := fmt.Sprintf("%q is not a key of a target. The nearest one is %q.", key, nearest)
		if advice := cmp.Or(slips[key].advice, planOwnKeys[key]); advice != "" {
			text += " " + advice
		}
		all = r.check(at, errors.New(text)) && all
	}
	return all
}

var planOwnKeys = map[string]string{
	"direction":           "Move it up, beside group_id.",
	"allow_active_source": "Move it up, beside group_id.",
}

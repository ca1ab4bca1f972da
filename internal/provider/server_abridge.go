package provider

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// The framework walks each element of a resource's maps many times in every call, and
// would take twice as long as Terraform itself. So a reset's large maps pass through it
// abridged, as one element whose key is a digest of the whole. Equal maps stay equal.
var abridgedAttributes = []string{"outcomes", "errors", "start_offsets", "previous_offsets", "will_write"}

// originals are the maps that one call has abridged, by their digests.
type originals map[string]tftypes.Value

type originalsKey struct{}

func (o originals) abridge(whole tftypes.Value) tftypes.Value {
	var elements map[string]tftypes.Value
	if whole.As(&elements) != nil || len(elements) == 0 {
		return whole
	}
	var content []byte
	for _, key := range slices.Sorted(maps.Keys(elements)) {
		var text string
		var number big.Float
		if element := elements[key]; !element.Type().Is(tftypes.Number) {
			_ = element.As(&text) // These maps have no unknown elements.
		} else if !element.IsNull() && element.As(&number) == nil {
			offset, _ := number.Int64()
			text = strconv.FormatInt(offset, 10)
		}
		content = strconv.AppendQuote(append(content, key...), text)
	}
	key, elementType := fmt.Sprintf("%x", sha256.Sum256(content)), whole.Type().(tftypes.Map).ElementType
	o[key] = whole
	return tftypes.NewValue(whole.Type(), map[string]tftypes.Value{key: tftypes.NewValue(elementType, nil)})
}

func (o originals) restore(abridged tftypes.Value) tftypes.Value {
	var elements map[string]tftypes.Value
	_ = abridged.As(&elements) // An unknown map has none.
	for key := range elements {
		if whole, ok := o[key]; ok {
			return whole
		}
	}
	return abridged
}

// abridgedMap is how a reset's methods make one of those maps.
func abridgedMap(ctx context.Context, elementType attr.Type, elements map[string]tftypes.Value) types.Map {
	mapType := types.MapType{ElemType: elementType}
	abridged := ctx.Value(originalsKey{}).(originals).abridge(tftypes.NewValue(mapType.TerraformType(ctx), elements))
	value, _ := mapType.ValueFromTerraform(ctx, abridged) // It has that type.
	return value.(types.Map)
}

// convert changes those maps in each of a reset's states.
func convert(change func(tftypes.Value) tftypes.Value, states ...**tfprotov6.DynamicValue) error {
	for _, state := range states {
		err := rewrite(state, resetType(), func(object attributes) {
			for _, name := range abridgedAttributes {
				object[name] = change(object[name])
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// abridging makes a call to the framework, with the states that go in and the one that comes out.
func abridging[Response any](ctx context.Context, typeName string, in []**tfprotov6.DynamicValue,
	call func(context.Context) (Response, error), out func(Response) **tfprotov6.DynamicValue,
) (response Response, err error) {
	if typeName != resetTypeName {
		return call(ctx)
	}
	o := originals{}
	defer clear(o) // The framework keeps each call's context for ever.
	if err = convert(o.abridge, in...); err == nil {
		response, err = call(context.WithValue(ctx, originalsKey{}, o))
	}
	if err == nil {
		err = convert(o.restore, out(response))
	}
	return response, err
}

func (s server) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	return abridging(ctx, req.TypeName, []**tfprotov6.DynamicValue{&req.CurrentState},
		func(ctx context.Context) (*tfprotov6.ReadResourceResponse, error) {
			return s.frameworkServer.ReadResource(ctx, req)
		},
		func(resp *tfprotov6.ReadResourceResponse) **tfprotov6.DynamicValue { return &resp.NewState })
}

func (s server) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	return abridging(ctx, req.TypeName, []**tfprotov6.DynamicValue{&req.PriorState, &req.ProposedNewState},
		func(ctx context.Context) (*tfprotov6.PlanResourceChangeResponse, error) {
			return s.frameworkServer.PlanResourceChange(ctx, req)
		},
		func(resp *tfprotov6.PlanResourceChangeResponse) **tfprotov6.DynamicValue { return &resp.PlannedState })
}

func (s server) ApplyResourceChange(ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	return abridging(ctx, req.TypeName, []**tfprotov6.DynamicValue{&req.PriorState, &req.PlannedState},
		func(ctx context.Context) (*tfprotov6.ApplyResourceChangeResponse, error) {
			return s.frameworkServer.ApplyResourceChange(ctx, req)
		},
		func(resp *tfprotov6.ApplyResourceChangeResponse) **tfprotov6.DynamicValue { return &resp.NewState })
}

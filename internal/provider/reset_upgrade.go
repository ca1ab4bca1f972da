package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// UpgradeState reads schema version 0, in which targets had a fixed type.
func (r *resetResource) UpgradeState(ctx context.Context) map[int64]resource.StateUpgrader {
	target := schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
		"to":          schema.StringAttribute{Optional: true},
		"to_offset":   schema.Int64Attribute{Optional: true},
		"to_datetime": schema.StringAttribute{Optional: true},
		"by_duration": schema.StringAttribute{Optional: true},
		"shift_by":    schema.Int64Attribute{Optional: true},
		"from_group":  schema.StringAttribute{Optional: true},
		"delete":      schema.BoolAttribute{Optional: true},
		"offsets":     schema.MapAttribute{Optional: true, ElementType: types.Int64Type},
		"partitions":  schema.ListAttribute{Optional: true, ElementType: types.Int64Type},
	}}
	var prior resource.SchemaResponse
	r.Schema(ctx, resource.SchemaRequest{}, &prior)
	prior.Schema.Attributes["topics"] = schema.MapNestedAttribute{Optional: true, NestedObject: target}
	prior.Schema.Attributes["all_topics"] = schema.SingleNestedAttribute{Optional: true, Attributes: target.Attributes}

	upgrade := func(ctx context.Context, req resource.UpgradeStateRequest, resp *resource.UpgradeStateResponse) {
		var stored attributes
		_ = req.State.Raw.As(&stored) // A state is an object.
		stored["topics"], stored["all_topics"] = asLiteral(stored["topics"]), asLiteral(stored["all_topics"])
		resp.State.Raw = tftypes.NewValue(resp.State.Schema.Type().TerraformType(ctx), stored)
	}
	return map[int64]resource.StateUpgrader{0: {PriorSchema: &prior.Schema, StateUpgrader: upgrade}}
}

// asLiteral gives a value the type that it has when written out in a configuration,
// without the keys that were not set.
func asLiteral(value tftypes.Value) tftypes.Value {
	var fields attributes
	var list []tftypes.Value
	switch {
	case value.IsNull():
		return tftypes.NewValue(tftypes.DynamicPseudoType, nil)
	case value.As(&fields) == nil:
		fields = withoutNulls(fields)
		object := tftypes.Object{AttributeTypes: map[string]tftypes.Type{}}
		for name, field := range fields {
			fields[name] = asLiteral(field)
			object.AttributeTypes[name] = fields[name].Type()
		}
		return tftypes.NewValue(object, fields)
	case value.As(&list) == nil:
		tuple := tftypes.Tuple{ElementTypes: []tftypes.Type{}}
		for _, element := range list {
			tuple.ElementTypes = append(tuple.ElementTypes, element.Type())
		}
		return tftypes.NewValue(tuple, list)
	}
	return value
}

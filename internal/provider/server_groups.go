package provider

import (
	"context"
	"sync"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

const offsetsTypeName = "share_group_offsets"

var offsetsType = sync.OnceValue(func() tftypes.Type {
	var described datasource.SchemaResponse
	new(offsetsDataSource).Schema(context.Background(), datasource.SchemaRequest{}, &described)
	return described.Schema.Type().TerraformType(context.Background())
})

type groupsKey struct{}

// withholdGroups shows the framework an empty map for a fleet's groups, each of which it
// would look up in the schema several times. The data source checks them all itself.
func withholdGroups(ctx context.Context, typeName string, config **tfprotov6.DynamicValue) context.Context {
	if typeName != offsetsTypeName || *config == nil {
		return ctx
	}
	var arguments attributes
	value, err := (*config).Unmarshal(offsetsType())
	if err != nil || value.As(&arguments) != nil {
		return ctx // The framework reports it.
	}
	groups := arguments["groups"]
	if groups.IsNull() || !groups.IsKnown() {
		return ctx
	}
	arguments["groups"] = tftypes.NewValue(groups.Type(), attributes{})
	without, err := tfprotov6.NewDynamicValue(offsetsType(), tftypes.NewValue(offsetsType(), arguments))
	if err != nil {
		return ctx
	}
	*config = &without
	return context.WithValue(ctx, groupsKey{}, groups)
}

// offsetsConfig puts the groups back. It also returns the whole configuration.
func offsetsConfig(ctx context.Context, config tfsdk.Config, diags *diag.Diagnostics) (model offsetsModel, whole tftypes.Value) {
	diags.Append(config.Get(ctx, &model)...)
	groups, withheld := ctx.Value(groupsKey{}).(tftypes.Value)
	if !withheld || diags.HasError() {
		return model, config.Raw
	}
	value, _ := model.Groups.Type(ctx).ValueFromTerraform(ctx, groups) // It has that type.
	model.Groups = value.(types.Map)
	return model, withAttributes(config.Raw, attributes{"groups": groups}, diags)
}

func (s server) ValidateDataResourceConfig(ctx context.Context, req *tfprotov6.ValidateDataResourceConfigRequest) (*tfprotov6.ValidateDataResourceConfigResponse, error) {
	return s.frameworkServer.ValidateDataResourceConfig(withholdGroups(ctx, req.TypeName, &req.Config), req)
}

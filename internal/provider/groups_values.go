package provider

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
)

var (
	memberType = types.ObjectType{AttrTypes: map[string]attr.Type{
		"member_id":  types.StringType,
		"client_id":  types.StringType,
		"host":       types.StringType,
		"assignment": types.ListType{ElemType: types.StringType},
	}}
	descriptionType = types.ObjectType{AttrTypes: map[string]attr.Type{
		"state":         types.StringType,
		"coordinator":   types.Int64Type,
		"members":       types.ListType{ElemType: memberType},
		"error_code":    types.StringType,
		"error_message": types.StringType,
	}}

	memberWire      = memberType.TerraformType(context.Background())
	descriptionWire = descriptionType.TerraformType(context.Background())
)

// descriptionValue leaves members null beside an error, where [] would claim that there are none.
func descriptionValue(group kafka.Group) tftypes.Value {
	membersWire := tftypes.List{ElementType: memberWire}
	coordinator, members := nullNumber, tftypes.NewValue(membersWire, nil)
	if group.Err == nil {
		values := make([]tftypes.Value, len(group.Members))
		for i, member := range group.Members {
			values[i] = memberValue(member)
		}
		coordinator, members = figure(int64(group.Coordinator)), tftypes.NewValue(membersWire, values)
	}
	code, message := errorValues(group.Err)
	return tftypes.NewValue(descriptionWire, attributes{
		"state":         tftypes.NewValue(tftypes.String, group.State),
		"coordinator":   coordinator,
		"members":       members,
		"error_code":    code,
		"error_message": message,
	})
}

func memberValue(member kafka.Member) tftypes.Value {
	keys := make([]tftypes.Value, len(member.Assignment))
	for i, p := range member.Assignment {
		keys[i] = tftypes.NewValue(tftypes.String, p.String())
	}
	return tftypes.NewValue(memberWire, attributes{
		"member_id":  tftypes.NewValue(tftypes.String, member.ID),
		"client_id":  tftypes.NewValue(tftypes.String, member.ClientID),
		"host":       tftypes.NewValue(tftypes.String, strings.TrimPrefix(member.Host, "/")),
		"assignment": tftypes.NewValue(tftypes.List{ElementType: tftypes.String}, keys),
	})
}

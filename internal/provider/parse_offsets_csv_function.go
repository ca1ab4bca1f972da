package provider

import (
	"context"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/offsetcsv"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

type parseOffsetsCSVFunction struct{}

var parsedTopicType = types.ObjectType{AttrTypes: map[string]attr.Type{"offsets": types.MapType{ElemType: types.Int64Type}}}

func (parseOffsetsCSVFunction) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "parse_offsets_csv"
}

func (parseOffsetsCSVFunction) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary:             "Read a file of offsets into a reset's topics",
		MarkdownDescription: "Reads offsets as CSV, JSON or a tool's output, and returns a value for `topics` of `share_group_offset_reset`.",
		Parameters: []function.Parameter{
			function.StringParameter{Name: "text", MarkdownDescription: "The file's contents, at most 8 MiB."},
			function.StringParameter{Name: "group_id", MarkdownDescription: "The group whose rows to take, if the rows name groups. It need not be the group that you reset."},
		},
		Return: function.MapReturn{ElementType: parsedTopicType},
	}
}

func (parseOffsetsCSVFunction) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	const textArgument, groupArgument = 0, 1
	var text, group string
	if resp.Error = req.Arguments.Get(ctx, &text, &group); resp.Error != nil {
		return
	}
	if err := names.ValidateGroupID(group); err != nil {
		resp.Error = function.NewArgumentFuncError(groupArgument, err.Error())
		return
	}
	parsed, err := offsetcsv.Parse(text, group, request.MaxEntries)
	if err != nil {
		resp.Error = function.NewArgumentFuncError(textArgument, err.Error())
		return
	}

	// The framework's reflection would take longer than the parse.
	topics := make(map[string]attr.Value, len(parsed))
	for topic, offsets := range parsed {
		byPartition := make(map[string]attr.Value, len(offsets))
		for partition, offset := range offsets {
			byPartition[strconv.Itoa(int(partition))] = types.Int64Value(offset)
		}
		topics[topic] = types.ObjectValueMust(parsedTopicType.AttrTypes, map[string]attr.Value{"offsets": types.MapValueMust(types.Int64Type, byPartition)})
	}
	resp.Result = function.NewResultData(types.MapValueMust(parsedTopicType, topics))
}

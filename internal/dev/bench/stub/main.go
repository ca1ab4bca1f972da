// Command stub is the least that a provider of share_group_offsets could do, so a
// plan with it is Terraform's own time. It has no framework and no Kafka client,
// and answers for every configured group with the rows that the benchmark seeds.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform.local/kafka/terraform-provider-share/internal/dev/bench"
)

func main() {
	if err := tf6server.Serve("stub", func() tfprotov6.ProviderServer { return stub{} }); err != nil {
		log.Fatal(err)
	}
}

// stub has only the calls that a plan of one data source makes.
type stub struct{ tfprotov6.ProviderServer }

type (
	fields = map[string]tftypes.Type
	values = map[string]tftypes.Value
)

var (
	text, number, boolean = tftypes.String, tftypes.Number, tftypes.Bool

	rowType = tftypes.Object{AttributeTypes: fields{
		"topic": text, "partition": number, "start_offset": number, "leader_epoch": number, "lag": number, "error_code": text, "error_message": text,
	}}
	rowsType      = tftypes.Map{ElementType: rowType}
	driftType     = tftypes.Map{ElementType: tftypes.List{ElementType: text}}
	lagsType      = tftypes.Map{ElementType: number}
	positionsType = tftypes.Map{ElementType: tftypes.Object{AttributeTypes: fields{
		"progress": number, "resume_offset": number, "resume_time": text, "lag_seconds": number, "delivery_count": number, "state_epoch": number,
	}}}
	resultType = tftypes.Object{AttributeTypes: fields{
		"error_code": text, "error_message": text, "partitions": rowsType, "total_lag": number, "drift": driftType,
		"positions": positionsType, "max_lag_seconds": number, "lag_by_topic": lagsType,
		"dead_letters": number, "dead_letter_topic": text, "finish_rate": number, "arrival_rate": number, "seconds_to_catch_up": number,
	}}
	resultsType = tftypes.Map{ElementType: resultType}

	schema = &tfprotov6.Schema{Block: &tfprotov6.SchemaBlock{Attributes: []*tfprotov6.SchemaAttribute{
		{Name: "groups", Optional: true, NestedType: &tfprotov6.SchemaObject{
			Nesting:    tfprotov6.SchemaObjectNestingModeMap,
			Attributes: []*tfprotov6.SchemaAttribute{{Name: "partitions", Optional: true, Type: tftypes.Map{ElementType: tftypes.List{ElementType: number}}}},
		}},
		{Name: "summary_only", Optional: true, Type: boolean},
		{Name: "groups_per_request", Optional: true, Type: number},
		{Name: "complete", Computed: true, Type: boolean},
		{Name: "results", Computed: true, Type: resultsType},
	}}}
)

func (stub) GetProviderSchema(context.Context, *tfprotov6.GetProviderSchemaRequest) (*tfprotov6.GetProviderSchemaResponse, error) {
	return &tfprotov6.GetProviderSchemaResponse{
		ServerCapabilities: &tfprotov6.ServerCapabilities{GetProviderSchemaOptional: true},
		Provider:           &tfprotov6.Schema{Block: &tfprotov6.SchemaBlock{}},
		DataSourceSchemas:  map[string]*tfprotov6.Schema{"share_group_offsets": schema},
	}, nil
}

func (stub) GetResourceIdentitySchemas(context.Context, *tfprotov6.GetResourceIdentitySchemasRequest) (*tfprotov6.GetResourceIdentitySchemasResponse, error) {
	return &tfprotov6.GetResourceIdentitySchemasResponse{}, nil
}

func (stub) ValidateProviderConfig(context.Context, *tfprotov6.ValidateProviderConfigRequest) (*tfprotov6.ValidateProviderConfigResponse, error) {
	return &tfprotov6.ValidateProviderConfigResponse{}, nil
}

func (stub) ConfigureProvider(context.Context, *tfprotov6.ConfigureProviderRequest) (*tfprotov6.ConfigureProviderResponse, error) {
	return &tfprotov6.ConfigureProviderResponse{}, nil
}

func (stub) ValidateDataResourceConfig(context.Context, *tfprotov6.ValidateDataResourceConfigRequest) (*tfprotov6.ValidateDataResourceConfigResponse, error) {
	return &tfprotov6.ValidateDataResourceConfigResponse{}, nil
}

func (stub) ReadDataSource(_ context.Context, req *tfprotov6.ReadDataSourceRequest) (*tfprotov6.ReadDataSourceResponse, error) {
	config, err := req.Config.Unmarshal(schema.ValueType())
	var state, groups values
	var summaryOnly bool
	if err := errors.Join(err, config.As(&state), state["groups"].As(&groups), state["summary_only"].As(&summaryOnly)); err != nil {
		return nil, err
	}

	result, results := groupResult(summaryOnly), make(values, len(groups))
	for group := range groups {
		results[group] = result
	}
	state["complete"], state["results"] = tftypes.NewValue(boolean, true), tftypes.NewValue(resultsType, results)
	encoded, err := tfprotov6.NewDynamicValue(config.Type(), tftypes.NewValue(config.Type(), state))
	return &tfprotov6.ReadDataSourceResponse{State: &encoded}, err
}

func groupResult(summaryOnly bool) tftypes.Value {
	null, noNumber := tftypes.NewValue(text, nil), tftypes.NewValue(number, nil)
	rows := values{}
	for partition := range bench.Partitions {
		rows[fmt.Sprintf("%s:%d", bench.Topic, partition)] = tftypes.NewValue(rowType, values{
			"topic":         tftypes.NewValue(text, bench.Topic),
			"partition":     tftypes.NewValue(number, partition),
			"start_offset":  tftypes.NewValue(number, bench.StartOffset),
			"leader_epoch":  tftypes.NewValue(number, 0),
			"lag":           tftypes.NewValue(number, bench.Lag),
			"error_code":    null,
			"error_message": null,
		})
	}
	partitions := tftypes.NewValue(rowsType, rows)
	if summaryOnly {
		partitions = tftypes.NewValue(rowsType, nil)
	}
	return tftypes.NewValue(resultType, values{
		"error_code":    null,
		"error_message": null,
		"partitions":    partitions,
		"total_lag":     tftypes.NewValue(number, bench.Partitions*bench.Lag),
		"drift":         tftypes.NewValue(driftType, nil),

		"positions":       tftypes.NewValue(positionsType, nil),
		"max_lag_seconds": noNumber,
		"lag_by_topic":    tftypes.NewValue(lagsType, nil),

		"dead_letters":        noNumber,
		"dead_letter_topic":   null,
		"finish_rate":         noNumber,
		"arrival_rate":        noNumber,
		"seconds_to_catch_up": noNumber,
	})
}

// Package provider is the Terraform side: schemas, models and diagnostics. What
// to write is decided in package run, and written by package reset.
package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
)

// Address is the provider's source, unless a build sets another. The makefile reads it from this line.
const Address = "terraform.local/kafka/share"

type shareProvider struct {
	version   string
	newClient func(kafka.Config) (*kafka.Client, error)
	written   writtenResets
}

var (
	_ provider.ProviderWithActions   = (*shareProvider)(nil)
	_ provider.ProviderWithFunctions = (*shareProvider)(nil)
)

func (p *shareProvider) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName, resp.Version = "share", p.version
}

// Configure never dials: the first read does.
func (p *shareProvider) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	model := readProviderModel(ctx, req.Config, &resp.Diagnostics)
	shared := &cluster{timeout: defaultTimeout, journalTopic: model.journalTopic(), written: &p.written}
	switch {
	case req.Config.Raw.IsFullyKnown():
		if shared.connect(ctx, model, p.newClient, &resp.Diagnostics); resp.Diagnostics.HasError() {
			return
		}
	case req.ClientCapabilities.DeferralAllowed:
		resp.Deferred = &provider.Deferred{Reason: provider.DeferredReasonProviderConfigUnknown}
	}
	resp.DataSourceData, resp.ResourceData, resp.ActionData, resp.ListResourceData = shared, shared, shared, shared
}

func (p *shareProvider) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{
		func() datasource.DataSource { return &offsetsDataSource{} },
		func() datasource.DataSource { return &planDataSource{} },
		func() datasource.DataSource { return &fleetPlanDataSource{} },
		func() datasource.DataSource { return &redrivePlanDataSource{} },
		func() datasource.DataSource { return &groupsDataSource{} },
		func() datasource.DataSource { return &resetsDataSource{} },
		func() datasource.DataSource { return &recordsDataSource{} },
	}
}

func (p *shareProvider) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{
		func() resource.Resource { return &resetResource{} },
		func() resource.Resource { return &fleetResource{} },
		func() resource.Resource { return &redriveResource{} },
		func() resource.Resource { return &groupResource{} },
	}
}

func (p *shareProvider) ListResources(context.Context) []func() list.ListResource {
	return []func() list.ListResource{
		func() list.ListResource { return &groupResource{} },
	}
}

func (p *shareProvider) Actions(context.Context) []func() action.Action {
	return []func() action.Action{
		func() action.Action { return &resetAction{} },
	}
}

func (p *shareProvider) Functions(context.Context) []func() function.Function {
	return []func() function.Function{
		func() function.Function { return parseOffsetsCSVFunction{} },
	}
}

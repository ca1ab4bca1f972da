package provider

import (
	"context"
	"regexp"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/list/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/wording"
)

var (
	_ list.ListResourceWithConfigure      = (*groupResource)(nil)
	_ list.ListResourceWithValidateConfig = (*groupResource)(nil)
)

func (r *groupResource) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Finds share groups for `terraform query`, which can write their resource and import blocks.",
		Attributes: map[string]schema.Attribute{
			"group_pattern": schema.StringAttribute{MarkdownDescription: groupPatternDescription, Optional: true},
		},
	}
}

func (r *groupResource) ValidateListResourceConfig(ctx context.Context, req list.ValidateConfigRequest, resp *list.ValidateConfigResponse) {
	listFilter(ctx, req.Config, &resp.Diagnostics)
}

func listFilter(ctx context.Context, config tfsdk.Config, diags *diag.Diagnostics) groupFilter {
	at := path.Root("group_pattern")
	var pattern types.String
	diags.Append(config.GetAttribute(ctx, at, &pattern)...)
	return groupFilter{pattern: parsed(newReader(diags), at, pattern, regexp.Compile)}
}

// List gives all the groups or an error: a query has no way to say "incomplete".
func (r *groupResource) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	var diags diag.Diagnostics
	ids, settings := r.find(ctx, req, &diags)
	if diags.HasError() {
		stream.Results = list.ListResultsStreamDiagnostics(diags)
		return
	}
	results := make([]list.ListResult, len(ids), len(ids)+1)
	if len(diags) > 0 {
		results = append(results, list.ListResult{Diagnostics: diags})
	}
	for i, id := range ids {
		result := req.NewListResult(ctx)
		result.DisplayName = id
		result.Diagnostics.Append(result.Identity.Set(ctx, groupIdentity{types.StringValue(id)})...)
		if req.IncludeResource {
			state := tfsdk.State{Schema: result.Resource.Schema, Raw: result.Resource.Raw}
			result.Diagnostics.Append(adoptGroup(ctx, &state, id, settings[id].Settings)...)
			result.Resource.Raw = state.Raw
		}
		results[i] = result
	}
	stream.Results = slices.Values(results)
}

// find returns the groups to list and, if the query wants them, their settings.
func (r *groupResource) find(ctx context.Context, req list.ListRequest, diags *diag.Diagnostics) (ids []string, settings map[string]kafka.GroupSettings) {
	filter := listFilter(ctx, req.Config, diags)
	ctx, cancel := r.begin(ctx, r.cluster.timeout, diags)
	defer cancel()
	if diags.HasError() {
		return nil, nil
	}

	listing, err := r.cluster.client.ListShareGroups(ctx)
	ids = filter.pick(listing)
	refused := unnameable(ids, true)
	for _, id := range sortedKeys(refused) {
		diags.Append(unreadGroup(id, refused[id]).diagnostic(diag.SeverityWarning))
	}
	if ids = slices.DeleteFunc(ids, func(id string) bool { return refused[id] != nil }); req.Limit > 0 && int64(len(ids)) > req.Limit {
		ids = ids[:req.Limit]
	}
	if err == nil && req.IncludeResource {
		settings, err = r.cluster.client.Settings(ctx, ids)
	}
	if err != nil {
		diags.AddError("The share groups could not be listed", wording.Failure(err, r.cluster.timeout))
		return nil, nil
	}

	addKeyed(diags, diag.SeverityWarning, filter.unmatched(listing))
	failures := listingFailures(listing.Gaps)
	for i, place := range sortedKeys(listing.Gaps) {
		failures[i].detail = wording.Explain(listing.Gaps[place]) + " Groups may be missing, so none are listed."
	}
	for _, id := range ids {
		if err := settings[id].Err; err != nil {
			failures = append(failures, unreadGroup(id, err))
		}
	}
	addKeyed(diags, diag.SeverityError, failures)
	return ids, settings
}

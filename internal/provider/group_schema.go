package provider

import (
	"context"
	"errors"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/booldefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/mapdefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

type groupModel struct {
	GroupID         types.String   `tfsdk:"group_id"`
	Config          types.Map      `tfsdk:"config"`
	StartAt         types.Map      `tfsdk:"start_at"`
	DeleteOnDestroy types.Bool     `tfsdk:"delete_on_destroy"`
	Timeouts        timeouts.Value `tfsdk:"timeouts"`

	StartOffsets    types.Map `tfsdk:"start_offsets"`
	UnmanagedConfig types.Map `tfsdk:"unmanaged_config"`
}

type groupIdentity struct {
	GroupID types.String `tfsdk:"group_id"`
}

func (r *groupResource) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "Manages a share group's settings, and the offsets at which it starts in a topic that it has not read yet.",
		Attributes: map[string]schema.Attribute{
			"group_id": schema.StringAttribute{
				MarkdownDescription: "The group's ID. The group need not exist yet. A new ID replaces the resource.",
				Required:            true,
				PlanModifiers:       []planmodifier.String{stringplanmodifier.RequiresReplace()},
			},
			"config": schema.MapAttribute{
				MarkdownDescription: "The settings to manage, by Kafka's names. A setting that you remove returns to the broker's default. Defaults to `{}`.",
				ElementType:         types.StringType,
				Optional:            true,
				Computed:            true,
				Default:             mapdefault.StaticValue(settingsValue(nil)),
			},
			"start_at": schema.MapAttribute{
				MarkdownDescription: "Where the group starts in each topic in which it has no offset: `latest`, `earliest`, or a time such as `2026-12-24T14:05:00+01:00`. " +
					"The apply creates the group if it does not exist, and never moves an offset that the group already has.",
				ElementType: types.StringType,
				Optional:    true,
			},
			"start_offsets": schema.MapAttribute{
				MarkdownDescription: "The offsets that `start_at` has written, by partition, such as `orders:0`. Partitions that already had an offset are not listed.",
				ElementType:         types.Int64Type,
				Computed:            true,
			},
			"delete_on_destroy": schema.BoolAttribute{
				MarkdownDescription: "Also delete the group, with all its offsets, when the resource is destroyed or replaced. Defaults to `false`.",
				Optional:            true,
				Computed:            true,
				Default:             booldefault.StaticBool(false),
			},
			"unmanaged_config": schema.MapAttribute{
				MarkdownDescription: "The group's settings that are not in `config`. The provider never changes them.",
				ElementType:         types.StringType,
				Computed:            true,
			},
		},
		Blocks: map[string]schema.Block{"timeouts": timeouts.Block(ctx, timeouts.Opts{
			Create: true, CreateDescription: "How long the first apply may take for `start_at`, and again for `config`, such as `5m`. Defaults to the provider's `timeout`.",
			Update: true, UpdateDescription: "How long a later apply may take for each.",
			Read: true, ReadDescription: "How long a refresh may take, and the checks in a plan.",
			Delete: true, DeleteDescription: "How long destroy may take.",
		})},
	}
}

func (r *groupResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = identityschema.Schema{Attributes: map[string]identityschema.Attribute{
		"group_id": identityschema.StringAttribute{Description: "The group's ID.", RequiredForImport: true},
	}}
}

func (m groupModel) validate(diags *diag.Diagnostics) {
	r := newReader(diags)
	r.timeouts(m.Timeouts.Object)
	parsed(r, path.Root("group_id"), m.GroupID, valid(names.ValidateGroupID))
	m.startTargets(diags)
	r = r.within(path.Root("config"), m.Config.Elements())
	for name, value := range m.Config.Elements() {
		at := path.Root("config").AtMapKey(name)
		r.element(at, value)
		if name == "" || name != strings.TrimSpace(name) {
			r.check(at, errors.New("a setting's name must not be empty, or start or end with a space"))
		}
	}
}

func (m groupModel) id() string { return m.GroupID.ValueString() }

// settings is config as plain values.
func (m groupModel) settings() map[string]string {
	values := map[string]string{}
	for name, value := range m.Config.Elements() {
		values[name] = value.(types.String).ValueString()
	}
	return values
}

// observe makes the model show the broker's settings. A value keeps its own
// spelling for as long as it means what the broker has.
func (m *groupModel) observe(live kafka.Settings) {
	known, managed, unmanaged := m.settings(), map[string]string{}, map[string]string{}
	for name, setting := range live {
		switch value, isManaged := known[name]; {
		case !isManaged:
			unmanaged[name] = setting.Value
		case setting.Means(value):
			managed[name] = value
		default:
			managed[name] = setting.Value
		}
	}
	m.Config, m.UnmanagedConfig = settingsValue(managed), settingsValue(unmanaged)
}

// adoptGroup fills an empty state with a group all of whose settings are managed.
func adoptGroup(ctx context.Context, state *tfsdk.State, id string, live kafka.Settings) (diags diag.Diagnostics) {
	values := map[string]string{}
	for name, setting := range live {
		values[name] = setting.Value
	}
	diags.Append(state.SetAttribute(ctx, path.Root("group_id"), id)...)
	diags.Append(state.SetAttribute(ctx, path.Root("config"), values)...)
	diags.Append(state.SetAttribute(ctx, path.Root("unmanaged_config"), settingsValue(nil))...)
	diags.Append(state.SetAttribute(ctx, path.Root("delete_on_destroy"), false)...)
	return diags
}

// settingsValue is empty, not null, for a nil map.
func settingsValue(values map[string]string) types.Map {
	elements := make(map[string]attr.Value, len(values))
	for name, value := range values {
		elements[name] = types.StringValue(value)
	}
	return types.MapValueMust(types.StringType, elements)
}

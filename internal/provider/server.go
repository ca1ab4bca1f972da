package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
)

// NewServer returns the provider as Terraform's protocol sees it.
func NewServer(version string) tfprotov6.ProviderServer { return NewServerWith(version, kafka.New) }

// NewServerWith is [NewServer] for a caller that hosts many providers in one process. It makes
// their clients, and so can choose how they dial, and close them where a process would exit.
func NewServerWith(version string, newClient func(kafka.Config) (*kafka.Client, error)) tfprotov6.ProviderServer {
	served := &shareProvider{version: version, newClient: newClient}
	return server{providerserver.NewProtocol6(served)().(frameworkServer), &served.written}
}

// server is the framework's, with short cuts for large results, and a look at the
// states that the framework does not show to a resource.
type server struct {
	frameworkServer
	written *writtenResets
}

type frameworkServer interface {
	tfprotov6.ProviderServer
	tfprotov6.ActionServer
	tfprotov6.ListResourceServer
}

// UpgradeResourceState is the only call that sees a tainted instance under -refresh=false.
func (s server) UpgradeResourceState(ctx context.Context, req *tfprotov6.UpgradeResourceStateRequest) (*tfprotov6.UpgradeResourceStateResponse, error) {
	if req.TypeName == resetTypeName && req.RawState != nil {
		s.written.noteAttributes(req.RawState.JSON)
	}
	if req.TypeName == fleetTypeName && req.RawState != nil {
		s.written.noteFleet(req.RawState.JSON)
	}
	if req.TypeName == redriveTypeName && req.RawState != nil {
		s.written.redrives.note(req.RawState.JSON)
	}
	if req.TypeName == groupTypeName && req.RawState != nil {
		s.written.doomed.note(req.RawState.JSON)
	}

	bulk, lean := standInsFor(req.TypeName), *req
	lean.RawState = bulk.hideStored(req.RawState)
	resp, err := s.frameworkServer.UpgradeResourceState(ctx, &lean)
	if err == nil {
		resp.UpgradedState = bulk.restore(resp.UpgradedState)
	}
	return resp, err
}

func (s server) ReadResource(ctx context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	bulk, lean := standInsFor(req.TypeName), *req
	lean.CurrentState = bulk.hide(req.CurrentState)
	resp, err := s.frameworkServer.ReadResource(ctx, &lean)
	if err == nil {
		resp.NewState = bulk.restore(resp.NewState)
	}
	return resp, err
}

func (s server) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	bulk, lean := standInsFor(req.TypeName), *req
	lean.PriorState, lean.ProposedNewState = bulk.hide(req.PriorState), bulk.hide(req.ProposedNewState)
	resp, err := s.frameworkServer.PlanResourceChange(ctx, &lean)
	if err == nil {
		resp.PlannedState = bulk.restore(resp.PlannedState)
	}
	return resp, err
}

func (s server) ApplyResourceChange(ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	bulk, lean := standInsFor(req.TypeName), *req
	lean.PriorState, lean.PlannedState = bulk.hide(req.PriorState), bulk.hide(req.PlannedState)
	defer clear(bulk.originals) // The framework keeps the context for ever.
	resp, err := s.frameworkServer.ApplyResourceChange(context.WithValue(ctx, standInsKey{}, bulk), &lean)
	if err == nil {
		resp.NewState = bulk.restore(resp.NewState)
	}
	return resp, err
}

type directStateKey struct{}

// setStateDirectly hands a data source's state to [server.ReadDataSource]. The framework
// would copy, compare and walk each value several times, and take longer than Terraform itself.
func setStateDirectly(ctx context.Context, resp *datasource.ReadResponse, state tftypes.Value) {
	*ctx.Value(directStateKey{}).(*tftypes.Value) = state
	resp.State.Raw = tftypes.NewValue(state.Type(), nil)
}

func (s server) ReadDataSource(ctx context.Context, req *tfprotov6.ReadDataSourceRequest) (*tfprotov6.ReadDataSourceResponse, error) {
	var state tftypes.Value
	resp, err := s.frameworkServer.ReadDataSource(context.WithValue(ctx, directStateKey{}, &state), req)
	if err != nil || state.IsNull() {
		return resp, err
	}
	encoded, err := tfprotov6.NewDynamicValue(state.Type(), state)
	resp.State = &encoded
	state = tftypes.Value{} // The framework keeps the context for ever.
	return resp, err
}

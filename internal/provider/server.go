package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// NewServer returns the provider as Terraform's protocol sees it.
func NewServer(version string) tfprotov6.ProviderServer {
	return server{providerserver.NewProtocol6(&shareProvider{version: version})().(frameworkServer)}
}

// server is the framework's, with a short cut for a large data source's state. The
// framework would copy, compare and walk each value several times, for features
// that it does not use, and so take longer than Terraform itself.
type server struct{ frameworkServer }

type frameworkServer interface {
	tfprotov6.ProviderServer
	tfprotov6.ActionServer
	tfprotov6.ListResourceServer
}

type directStateKey struct{}

// setStateDirectly hands a data source's state to the server, and leaves the
// framework a null one.
func setStateDirectly(ctx context.Context, resp *datasource.ReadResponse, state tftypes.Value) {
	*ctx.Value(directStateKey{}).(*tftypes.Value) = state
	resp.State.Raw = tftypes.NewValue(state.Type(), nil)
}

func (s server) ReadDataSource(ctx context.Context, req *tfprotov6.ReadDataSourceRequest) (*tfprotov6.ReadDataSourceResponse, error) {
	var state tftypes.Value
	ctx = withholdGroups(ctx, req.TypeName, &req.Config)
	resp, err := s.frameworkServer.ReadDataSource(context.WithValue(ctx, directStateKey{}, &state), req)
	if err != nil || state.IsNull() {
		return resp, err
	}
	encoded, err := tfprotov6.NewDynamicValue(state.Type(), state)
	resp.State, state = &encoded, tftypes.Value{} // The framework keeps the context for ever.
	return resp, err
}

// rewrite changes the attributes of an encoded object, unless it is missing or null.
func rewrite(encoded **tfprotov6.DynamicValue, itsType tftypes.Type, change func(attributes)) error {
	if *encoded == nil {
		return nil
	}
	value, err := (*encoded).Unmarshal(itsType)
	if err != nil || value.IsNull() {
		return err
	}
	var object attributes
	if err := value.As(&object); err != nil {
		return err
	}
	change(object)
	changed, err := tfprotov6.NewDynamicValue(itsType, tftypes.NewValue(itsType, object))
	if err == nil {
		*encoded = &changed
	}
	return err
}

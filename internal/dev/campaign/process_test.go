package campaign

import (
	"context"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"github.com/zclconf/go-cty/cty/msgpack"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/provider"
)

// This file speaks Terraform's protocol to the real provider. It decides nothing.

// budget is the provider's timeout.
const budget = time.Minute

// process is the provider as Terraform starts it, once for each plan and each apply.
type process struct {
	ctx    context.Context
	server tfprotov6.ProviderServer
	client *kafka.Client
	diagnostics

	mu          sync.Mutex
	connections []net.Conn
	isKilled    bool
}

// diagnostics are their summaries and details.
type diagnostics struct{ errors, warnings []string }

func mentions(texts []string, words string) bool {
	return strings.Contains(strings.Join(texts, "\n"), words)
}

// start names the process to the brokers. The caller must end it.
func (r *trial) start(name string) *process {
	p := &process{ctx: r.Context()}
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		return p.keep(r.kafka.Dial(ctx, network, address))
	}
	p.server = provider.NewServerWith("campaign", func(config kafka.Config) (client *kafka.Client, err error) {
		config.Options = append(config.Options, kgo.Dialer(dial), kgo.WithLogger(nil))
		p.client, err = kafka.New(config)
		return p.client, err
	})
	block := arguments{
		"bootstrap_servers": textList(r.kafka.Addresses()),
		"tls_enabled":       cty.False,
		"client_id":         cty.StringVal(name),
		"timeout":           cty.NumberIntVal(int64(budget.Seconds())),
		"journal_enabled":   cty.BoolVal(r.journal != ""),
		"journal_actor":     cty.StringVal("campaign"),
	}
	block.setText("journal_topic", r.journal)
	s := schemas()["provider"]
	p.hear(must(p.server.ConfigureProvider(p.ctx, &tfprotov6.ConfigureProviderRequest{Config: s.encode(s.object(block))})).Diagnostics)
	if p.errors != nil {
		r.Fatalf("configuring the provider: %v", p.errors)
	}
	return p
}

func (p *process) keep(connection net.Conn, err error) (net.Conn, error) {
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.isKilled {
		connection.Close()
		return nil, net.ErrClosed
	}
	p.connections = append(p.connections, connection)
	return connection, nil
}

func (p *process) end() { p.client.Close() }

// interrupt is one Ctrl-C.
func (p *process) interrupt() { must(p.server.StopProvider(p.ctx, &tfprotov6.StopProviderRequest{})) }

// kill lets nothing more reach a broker.
func (p *process) kill() {
	p.mu.Lock()
	p.isKilled = true
	for _, connection := range p.connections {
		connection.Close()
	}
	p.mu.Unlock()
	p.interrupt()
	p.end()
}

func (p *process) wasKilled() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.isKilled
}

// hear reports whether there has been no error so far.
func (p *process) hear(said []*tfprotov6.Diagnostic) bool {
	for _, d := range said {
		if text := d.Summary + "\n" + d.Detail; d.Severity == tfprotov6.DiagnosticSeverityError {
			p.errors = append(p.errors, text)
		} else {
			p.warnings = append(p.warnings, text)
		}
	}
	return p.errors == nil
}

// read returns one attribute of a data source.
func (p *process) read(dataSource string, given arguments, attribute string) (cty.Value, bool) {
	all, isRead := p.readAll(dataSource, given)
	if !isRead {
		return cty.NilVal, false
	}
	return all.GetAttr(attribute), true
}

func (p *process) readAll(dataSource string, given arguments) (cty.Value, bool) {
	s := schemas()[dataSource]
	response := must(p.server.ReadDataSource(p.ctx, &tfprotov6.ReadDataSourceRequest{TypeName: dataSource, Config: s.encode(s.object(given))}))
	if !p.hear(response.Diagnostics) {
		return cty.NilVal, false
	}
	return s.decode(response.State), true
}

// instance is a resource's state, or its plan. The zero value is none.
type instance struct {
	value   cty.Value
	private []byte
}

func (i instance) exists() bool { return !i.value.IsNull() }

func (p *process) upgrade(s schema, stored instance) instance {
	raw := &tfprotov6.RawState{JSON: must(ctyjson.Marshal(stored.value, s.kind))}
	response := must(p.server.UpgradeResourceState(p.ctx, &tfprotov6.UpgradeResourceStateRequest{TypeName: s.name, Version: s.version, RawState: raw}))
	p.hear(response.Diagnostics)
	return instance{s.decode(response.UpgradedState), stored.private}
}

func (p *process) refresh(s schema, prior instance) instance {
	response := must(p.server.ReadResource(p.ctx, &tfprotov6.ReadResourceRequest{TypeName: s.name, CurrentState: s.encode(prior.value), Private: prior.private}))
	p.hear(response.Diagnostics)
	return instance{s.decode(response.NewState), response.Private}
}

// plan proposes the configuration, with the prior values of what is computed.
func (p *process) plan(s schema, config cty.Value, prior instance) (instance, bool) {
	proposed := config.AsValueMap()
	if prior.exists() {
		for _, name := range s.computed {
			proposed[name] = prior.value.GetAttr(name)
		}
	}
	response := must(p.server.PlanResourceChange(p.ctx, &tfprotov6.PlanResourceChangeRequest{
		TypeName: s.name, Config: s.encode(config), ProposedNewState: s.encode(cty.ObjectVal(proposed)),
		PriorState: s.encode(prior.value), PriorPrivate: prior.private,
	}))
	if !p.hear(response.Diagnostics) {
		return instance{}, false
	}
	return instance{s.decode(response.PlannedState), response.PlannedPrivate}, true
}

// apply destroys if the configuration and the plan are none.
func (p *process) apply(s schema, config cty.Value, prior, planned instance) instance {
	response := must(p.server.ApplyResourceChange(p.ctx, &tfprotov6.ApplyResourceChangeRequest{
		TypeName: s.name, Config: s.encode(config), PriorState: s.encode(prior.value),
		PlannedState: s.encode(planned.value), PlannedPrivate: planned.private,
	}))
	p.hear(response.Diagnostics)
	return instance{s.decode(response.NewState), response.Private}
}

// schema is a block's, as far as Terraform needs it to move values.
type schema struct {
	name    string
	version int64
	kind    cty.Type
	// computed has the attributes that only the provider sets.
	computed []string
}

var schemas = sync.OnceValue(func() map[string]schema {
	described := must(provider.NewServer("campaign").GetProviderSchema(context.Background(), &tfprotov6.GetProviderSchemaRequest{}))
	all := map[string]schema{}
	for _, blocks := range []map[string]*tfprotov6.Schema{{"provider": described.Provider}, described.ResourceSchemas, described.DataSourceSchemas} {
		for name, block := range blocks {
			s := schema{name: name, version: block.Version, kind: typeOf(block.ValueType())}
			for _, attribute := range block.Block.Attributes {
				if attribute.Computed && !attribute.Optional {
					s.computed = append(s.computed, attribute.Name)
				}
			}
			all[name] = s
		}
	}
	return all
})

func typeOf(kind tftypes.Type) cty.Type {
	return must(ctyjson.UnmarshalType(must(kind.MarshalJSON()))) //nolint:staticcheck // It is how the protocol carries a type.
}

func (s schema) object(given arguments) cty.Value {
	all := arguments{}
	for name, kind := range s.kind.AttributeTypes() {
		all[name] = cty.NullVal(kind)
	}
	for name, value := range given {
		if !s.kind.HasAttribute(name) {
			panic(fmt.Sprintf("%s has no argument %s", s.name, name))
		}
		all[name] = value
	}
	return cty.ObjectVal(all)
}

func (s schema) encode(value cty.Value) *tfprotov6.DynamicValue {
	if value.IsNull() {
		value = cty.NullVal(s.kind)
	}
	return &tfprotov6.DynamicValue{MsgPack: must(msgpack.Marshal(value, s.kind))}
}

func (s schema) decode(encoded *tfprotov6.DynamicValue) cty.Value {
	if encoded == nil {
		return cty.NilVal
	}
	return must(msgpack.Unmarshal(encoded.MsgPack, s.kind))
}

// must is for calls that fail only if the protocol is broken.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

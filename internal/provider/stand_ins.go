package provider

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// bulkyResults are the computed maps that have an element for each partition or group, by resource.
// A resource may replace one or pass it on. It must not read one from a state or a plan, where it finds a stand-in.
var bulkyResults = map[string]map[string]transcoder{
	resetTypeName: {"outcomes": mapOf[string], "start_offsets": mapOf[int64], "previous_offsets": mapOf[int64], "will_write": mapOf[int64]},
	fleetTypeName: {"outcomes": mapOf[string]},
}

// transcoder turns a value of a stored state, which is JSON, into the protocol's MessagePack.
type transcoder func(stored []byte) ([]byte, error)

func mapOf[T string | int64](stored []byte) ([]byte, error) {
	var elements map[string]*T
	if err := json.Unmarshal(stored, &elements); err != nil {
		return nil, err
	}
	return msgpack.Marshal(elements)
}

// standIns carries a resource's bulky results around the framework, for one call. The framework would walk
// each element some twenty times in a plan that changes nothing, and take longer than Terraform itself.
//
// A stand-in is a map whose one key is a digest of the original, so two are equal if their originals are.
// Whatever cannot be decoded here goes to the framework as it is, which reports it.
type standIns struct {
	bulky map[string]transcoder
	// originals are encoded, by digest.
	originals map[string][]byte
}

func standInsFor(typeName string) standIns {
	return standIns{bulkyResults[typeName], map[string][]byte{}}
}

// keep returns the key of a stand-in, or false for a value that is null or unknown.
func (s standIns) keep(original []byte) (digest string, isMap bool) {
	if code := original[0]; !msgpcode.IsFixedMap(code) && code != msgpcode.Map16 && code != msgpcode.Map32 {
		return "", false
	}
	sum := sha256.Sum256(original)
	digest = hex.EncodeToString(sum[:])
	s.originals[digest] = original
	return digest, true
}

type standInsKey struct{}

// standInFor is for one of the [bulkyResults] that an apply is about to save.
func standInFor(ctx context.Context, result types.Map) types.Map {
	original := untyped(result)
	encoded, _ := tfprotov6.NewDynamicValue(original.Type(), original) // It fits its own type.
	digest, isMap := ctx.Value(standInsKey{}).(standIns).keep(encoded.MsgPack)
	if !isMap {
		return result
	}
	element := result.ElementType(ctx)
	null, _ := element.ValueFromTerraform(ctx, tftypes.NewValue(element.TerraformType(ctx), nil)) // Every type has a null.
	return types.MapValueMust(element, map[string]attr.Value{digest: null})
}

// hide returns a state or a plan with stand-ins.
func (s standIns) hide(object *tfprotov6.DynamicValue) *tfprotov6.DynamicValue {
	return s.replaceBulky(object, func(original []byte) []byte {
		digest, isMap := s.keep(original)
		if !isMap {
			return original
		}
		encoded, _ := msgpack.Marshal(map[string]any{digest: nil}) // A text and a null never fail.
		return encoded
	})
}

// hideStored is [standIns.hide] for a state as Terraform stores it.
func (s standIns) hideStored(state *tfprotov6.RawState) *tfprotov6.RawState {
	var stored map[string]json.RawMessage
	if s.bulky == nil || state == nil || json.Unmarshal(state.JSON, &stored) != nil {
		return state
	}
	for name, transcode := range s.bulky {
		original, err := transcode(stored[name])
		if err != nil {
			continue
		}
		if digest, isMap := s.keep(original); isMap {
			stored[name], _ = json.Marshal(map[string]any{digest: nil}) // A text and a null never fail.
		}
	}
	encoded, _ := json.Marshal(stored) // It has just been decoded.
	return &tfprotov6.RawState{JSON: encoded}
}

// restore puts the originals in the place of the stand-ins that the resource has passed on.
func (s standIns) restore(object *tfprotov6.DynamicValue) *tfprotov6.DynamicValue {
	return s.replaceBulky(object, func(value []byte) []byte {
		decoder := msgpack.NewDecoder(bytes.NewReader(value))
		if size, err := decoder.DecodeMapLen(); err != nil || size != 1 {
			return value
		}
		key, _ := decoder.DecodeString() // An empty key has no original.
		if original, isStandIn := s.originals[key]; isStandIn {
			return original
		}
		return value
	})
}

// replaceBulky copies an object's other attributes without decoding them.
func (s standIns) replaceBulky(object *tfprotov6.DynamicValue, replace func(value []byte) []byte) *tfprotov6.DynamicValue {
	if s.bulky == nil || object == nil {
		return object
	}
	decoder := msgpack.NewDecoder(bytes.NewReader(object.MsgPack))
	size, err := decoder.DecodeMapLen()
	if err != nil || size < 0 {
		return object
	}

	var replaced bytes.Buffer
	encoder := msgpack.NewEncoder(&replaced)
	_ = encoder.EncodeMapLen(size) // A buffer takes every write.
	for range size {
		name, err := decoder.DecodeString()
		if err != nil {
			return object
		}
		value, err := decoder.DecodeRaw()
		if err != nil {
			return object
		}
		if s.bulky[name] != nil {
			value = replace(value)
		}
		_ = encoder.EncodeString(name)
		replaced.Write(value)
	}
	return &tfprotov6.DynamicValue{MsgPack: replaced.Bytes()}
}

package provider

import (
	"math"
	"math/big"
	"testing"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/stretchr/testify/require"
)

var (
	offsetsMapType = tftypes.Map{ElementType: tftypes.Number}
	bulkyType      = tftypes.Object{AttributeTypes: map[string]tftypes.Type{"start_offsets": offsetsMapType, "trigger": tftypes.String}}
)

func withStartOffsets(t *testing.T, elements any) *tfprotov6.DynamicValue {
	object := tftypes.NewValue(bulkyType, attributes{"start_offsets": tftypes.NewValue(offsetsMapType, elements), "trigger": tftypes.NewValue(tftypes.String, nil)})
	encoded, err := tfprotov6.NewDynamicValue(bulkyType, object)
	require.NoError(t, err)
	return &encoded
}

func TestStandInsAreEqualOnlyIfTheirOriginalsAre(t *testing.T) {
	at := func(offset int) *tfprotov6.DynamicValue {
		return withStartOffsets(t, attributes{"orders:0": tftypes.NewValue(tftypes.Number, offset)})
	}
	bulk := standInsFor(resetTypeName)
	require.NotContains(t, string(bulk.hide(at(1)).MsgPack), "orders:0")
	require.Equal(t, bulk.hide(at(1)), bulk.hide(at(1)))
	require.NotEqual(t, bulk.hide(at(1)), bulk.hide(at(2)))
	require.Equal(t, at(1), bulk.restore(bulk.hide(at(1))))
	require.Equal(t, at(3), bulk.restore(at(3)), "a result that the resource has replaced")
}

func TestWhatIsNoMapHasNoStandIn(t *testing.T) {
	cutShort := withStartOffsets(t, attributes{})
	cutShort.MsgPack = cutShort.MsgPack[:len(cutShort.MsgPack)-1]
	for name, object := range map[string]*tfprotov6.DynamicValue{
		"null": withStartOffsets(t, nil), "unknown": withStartOffsets(t, tftypes.UnknownValue),
		"no state": {MsgPack: []byte{0xc0}}, "JSON": {JSON: []byte("{}")}, "cut short": cutShort,
	} {
		require.Equal(t, object, standInsFor(resetTypeName).hide(object), name)
	}
}

func TestAStoredResultComesThroughWhole(t *testing.T) {
	upgrade := func(stored string) (tftypes.Value, error) {
		bulk := standInsFor(resetTypeName)
		lean, err := bulk.hideStored(&tfprotov6.RawState{JSON: []byte(stored)}).Unmarshal(bulkyType)
		if err != nil {
			return lean, err
		}
		encoded, err := tfprotov6.NewDynamicValue(bulkyType, lean)
		require.NoError(t, err)
		return bulk.restore(&encoded).Unmarshal(bulkyType)
	}
	for stored, elements := range map[string]any{
		`{}`:                      nil,
		`{"start_offsets": null}`: nil,
		`{"start_offsets": {}}`:   attributes{},
		`{"start_offsets": {"orders": null, "jobs:0": 9223372036854775807}}`: attributes{
			"orders": tftypes.NewValue(tftypes.Number, nil),
			"jobs:0": tftypes.NewValue(tftypes.Number, new(big.Float).SetInt64(math.MaxInt64)),
		},
	} {
		want, err := withStartOffsets(t, elements).Unmarshal(bulkyType)
		require.NoError(t, err)
		got, err := upgrade(stored)
		require.NoError(t, err)
		require.True(t, got.Equal(want), "%s became %s", stored, got)
	}
	_, err := upgrade(`{"start_offsets": [1]}`)
	require.Error(t, err)
}

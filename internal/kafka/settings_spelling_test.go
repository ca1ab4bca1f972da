package kafka

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestAValueIsComparedAsItsTypeIsParsed(t *testing.T) {
	for _, test := range []struct {
		kind                   kmsg.ConfigType
		shown, same, different string
	}{
		{kmsg.ConfigTypeInt, "20000", " +020000\n", "20000.0"},
		{kmsg.ConfigTypeLong, "9007199254740993", "09007199254740993", "9007199254740992"},
		{kmsg.ConfigTypeBoolean, "false", "FALSE ", "true"},
		{kmsg.ConfigTypeDouble, "0.5", ".50", "0.05"},
		{kmsg.ConfigTypeList, "a,b", "a , b", "b,a"},
		{kmsg.ConfigTypeString, "007", " 007 ", "7"},
		{kmsg.ConfigTypeString, "dead-letters", "dead-letters", "Dead-Letters"},
	} {
		setting := Setting{Value: test.shown, kind: test.kind}
		require.True(t, setting.Means(test.same), "%s %q means %q", test.kind, test.shown, test.same)
		require.False(t, setting.Means(test.different), "%s %q means %q", test.kind, test.shown, test.different)
	}
}

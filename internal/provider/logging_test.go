package provider_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"terraform.local/kafka/terraform-provider-share/internal/provider"
)

func TestTheFrameworkLogsOnlyAtTheLevelAskedFor(t *testing.T) {
	const framework = "TF_LOG_SDK_FRAMEWORK"
	for name, c := range map[string]struct {
		env  texts
		want string
	}{
		"no log":               {nil, "OFF"},
		"Terraform's level":    {texts{"TF_LOG": "info"}, "INFO"},
		"the providers' level": {texts{"TF_LOG": "info", "TF_LOG_PROVIDER": "trace"}, "TRACE"},
		"the SDK's level":      {texts{"TF_LOG": "trace", "TF_LOG_SDK": "WARN"}, "WARN"},
		"its own level":        {texts{"TF_LOG_SDK": "WARN", framework: "DEBUG"}, "DEBUG"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, variable := range []string{"TF_LOG", "TF_LOG_PROVIDER", "TF_LOG_PROVIDER_SHARE", "TF_LOG_SDK", framework} {
				t.Setenv(variable, c.env[variable])
			}
			require.NoError(t, provider.LimitFrameworkLogs())
			require.Equal(t, c.want, os.Getenv(framework))
		})
	}
}

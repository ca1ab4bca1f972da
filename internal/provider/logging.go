package provider

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/hashicorp/terraform-plugin-log/tflog"
	"github.com/twmb/franz-go/pkg/kgo"
)

// logLevel is the level that the user asked Terraform for, or "".
func logLevel() string {
	return strings.ToUpper(cmp.Or(os.Getenv("TF_LOG_PROVIDER_SHARE"), os.Getenv("TF_LOG_PROVIDER"), os.Getenv("TF_LOG")))
}

// LimitFrameworkLogs keeps the plugin libraries from writing lines that Terraform
// would drop. Left alone they trace each element of each map, at a cost that grows
// with the square of their number. They have no setting but these variables.
func LimitFrameworkLogs() (err error) {
	for _, variable := range []string{"TF_LOG_SDK_FRAMEWORK", "TF_LOG_SDK_PROTO"} {
		err = cmp.Or(err, os.Setenv(variable, cmp.Or(os.Getenv(variable), os.Getenv("TF_LOG_SDK"), logLevel(), "OFF")))
	}
	return err
}

// kafkaLogger sends kgo's logs to Terraform's.
type kafkaLogger struct {
	// ctx only carries the logger: connections outlive the call that opened them.
	ctx   context.Context
	level kgo.LogLevel
	// redact hides secrets, which a broker may quote in an error.
	redact func(string) string
}

func newKafkaLogger(ctx context.Context, redact func(string) string) kafkaLogger {
	// Terraform filters lines only after receiving them, and kgo's debug level
	// has two for every request.
	level := kgo.LogLevelInfo
	switch logLevel() {
	case "TRACE", "DEBUG", "JSON":
		level = kgo.LogLevelDebug
	}
	return kafkaLogger{context.WithoutCancel(ctx), level, redact}
}

func (l kafkaLogger) Level() kgo.LogLevel { return l.level }

func (l kafkaLogger) Log(level kgo.LogLevel, message string, keysAndValues ...any) {
	fields := map[string]any{}
	for i := 0; i+1 < len(keysAndValues); i += 2 {
		fields[fmt.Sprint(keysAndValues[i])] = l.redact(fmt.Sprint(keysAndValues[i+1]))
	}
	log := tflog.Debug
	switch level {
	case kgo.LogLevelError, kgo.LogLevelWarn:
		log = tflog.Warn // What cannot be retried becomes a diagnostic.
	case kgo.LogLevelInfo:
		log = tflog.Info
	default:
	}
	log(l.ctx, "kgo: "+message, fields)
}

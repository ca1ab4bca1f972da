package provider

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// timeouts refuses negative durations, which the timeouts module lets through.
func (r reader) timeouts(block types.Object) {
	for operation, value := range block.Attributes() {
		if budget, err := time.ParseDuration(value.(types.String).ValueString()); err == nil && budget < 0 {
			r.check(path.Root("timeouts").AtName(operation), errors.New("a timeout must not be negative"))
		}
	}
}

// budget reads one operation of a timeouts block, such as timeouts.Value.Create.
func (c *cluster) budget(ctx context.Context, operation func(context.Context, time.Duration) (time.Duration, diag.Diagnostics)) time.Duration {
	budget, _ := operation(ctx, c.timeout) // The block was validated.
	return budget
}

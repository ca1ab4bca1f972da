package shareoffsets

import "context"

// sendToGroup is [mutate] for a mutation whose one entity is the group itself. It
// is stricter: whatever may have been written is never sent again. If wanted is not
// nil, it is asked before each attempt.
func sendToGroup(ctx context.Context, c *Client, m mutation[string], wanted func() bool) Result {
	result := Result{Outcome: NotAttempted}
	var retry backoff
	for wanted == nil || wanted() {
		latest, resend := m.attempt(ctx, c, []string{m.group})(m.group)
		result = result.then(latest)
		if !resend || result.Outcome == Unknown || !retry.wait(ctx, retryWindow) {
			break
		}
		c.progress(ctx, "Sending %s for group %q again after %v", m.api.Name(), m.group, result.Err)
		c.askAnother()
	}
	if result.Outcome == NotAttempted && result.Err == nil {
		result.Err = NeverSent(ctx.Err())
	}
	return result
}

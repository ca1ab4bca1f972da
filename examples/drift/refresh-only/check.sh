terraform plan -refresh-only -out=tfplan &&
  terraform show -json tfplan | jq -e '
    def resets: select(.type? == "share_group_offset_reset");
    [.resource_drift[]? | resets | select(.change.before.drift != .change.after.drift)] == [] and
    [.prior_state | .. | resets | .values.drift["*"][]? | select(. == "not_checked")] == []'

terraform plan -refresh-only -out=tfplan &&
  terraform show -json tfplan | jq -e '
    [.resource_drift[]? | select(.type == "share_group_offset_reset" and .change.before.drift != .change.after.drift)] == []'

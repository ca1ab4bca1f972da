terraform show -json tfplan | jq -r '
  [.resource_changes[]? | select(.type == "share_group_offset_reset" and .change.actions != ["no-op"])
   | .change.after | select((.will_write | length) > 0).plan.snapshot] as $writing
  | .prior_state.values.root_module | recurse(.child_modules[]?) | .resources[]?
  | select(.type == "share_group_offset_plan").values | select(.plan.snapshot | IN($writing[])).markdown
' > comment.md

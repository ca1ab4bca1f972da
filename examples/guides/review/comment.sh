terraform show -json tfplan | jq -r '
  [.resource_changes[]? | select(.type == "share_group_offset_reset" and .change.actions != ["no-op"])
   | .change.after | select((.will_write | length) > 0)] as $writing
  | .prior_state.values.root_module | recurse(.child_modules[]?) | .resources[]?
  | select(.type == "share_group_offset_plan").values as $plan
  | $writing[] | select(.plan.snapshot == $plan.plan.snapshot)
  | if .will_write == .plan.offsets + (.plan.deletes | map({(.): null}) | add) then $plan.markdown
    else "Part of this reset has run before. It will now write only `\(.will_write | tojson)`.\n\nA first run would be this:\n\n\($plan.markdown)" end
' > comment.md

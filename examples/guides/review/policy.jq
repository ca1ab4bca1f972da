# Lists why a plan is refused. $max_entries and $max_skip are for each reset.
[.resource_changes[]?
 | select(.type == "share_group_offset_reset" and any(.change.actions[]; IN("create", "update")))
 | .address as $reset | .change.after | .plan as $plan
 | if .will_write == null then "its offsets are not pinned"
   elif .will_write == {} then empty
   elif (.will_write | length) > $max_entries then "it writes \(.will_write | length) entries"
   elif $plan.skipped == null then "what it skips cannot be measured"
   elif $plan.skipped > $max_skip then "it skips up to \($plan.skipped) offsets"
   # A retry keeps its first offset, and skipped does not cover one above the plan's.
   elif any(.will_write | to_entries[]; .value == null or .value > $plan.offsets[.key]) then "a retry goes further than its plan"
   else empty end
 | "\($reset): \(.)\n"]
| if . == [] then empty else add | halt_error(1) end

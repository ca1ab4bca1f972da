# Lists why a plan is refused. Each limit is for one resource or action.
# $max_entries and $max_skip are required. $max_replay and $approved are optional.

# A figure passes if it is within the limit, or if the apply is held to one that is.
def limit($verb; $figure; $enforced; $most):
  ([$figure, $enforced | numbers] | min) as $bound
  | if $most == null then empty
    elif $bound == null then "what it \($verb) cannot be measured"
    elif $bound > $most then "it \($verb) up to \($bound) offsets"
    else empty end;

def judge:
  if .plan.snapshot == null then "its offsets are not pinned"
  elif .review.partitions == null then "what it writes cannot be measured"
  elif .review.partitions > $max_entries then "it writes \(.review.partitions) partitions"
  else limit("skips"; .review.skipped; .max_skip; $max_skip),
       limit("replays"; .review.replayed; .max_replay // .max_records; $ARGS.named.max_replay) end;

# complete stays known in an update that writes nothing.
def run: select(.after != null and .after.complete == null).after | judge;

# start_at never moves an offset, and is refused where it would drop a record.
def group:
  if any(.actions[]; . == "delete") and .before.delete_on_destroy then "it deletes the group, with its unfinished records"
  elif .after.start_at == null and .after_unknown.start_at != true then empty
  elif any(.after_unknown | .group_id, .start_at | ..; . == true) then "its start is not known"
  else .after_unknown.start_offsets as $isDue | (.after.start_at | length) as $topics
    | select($isDue and $topics > $max_entries) | "it starts \($topics) topics" end;

# An action has no review. With a trigger it can go on with an earlier run, which its plan does not count.
def action:
  if any(.config_unknown | ..; . == true) then "its arguments are not known"
  else .config_values
    | .review = (if .trigger == null and .max_skip == null then .plan else {} end)
    | .review.partitions = (.plan.offsets | length) + (.plan.deletes | length)
    | judge end;

def ours: select((.type | startswith("share_")) and (.address | IN($ARGS.named.approved[]?) | not));

[ (select(.planned_values == null or .errored) | "This is not a plan that can be applied"),
  (.deferred_changes[]?.resource_change, .deferred_action_invocations[]?.action_invocation | ours | "\(.address): it is deferred"),
  (.resource_changes[]? | ours | select(.mode == "managed" and .change.actions != ["no-op"])
   | "\(.address): " + if .type | IN("share_group_offset_reset", "share_fleet_reset", "share_redrive") then .change | run
     elif .type == "share_group" then .change | group
     else "this policy does not know its type" end),
  (.action_invocations[]? | ours
   | "\(.address): " + if .type == "share_group_offset_reset" then action else "this policy does not know its type" end)
] | if . == [] then empty else map(. + "\n") | add | halt_error(1) end

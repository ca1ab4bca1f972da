plan=$(terraform show -json tfplan) && printf '%s' "$plan" | jq -r '
  def code: (gsub("[^`]"; "") + "`") as $fence | "\($fence) \(.) \($fence)";
  [.prior_state.values.root_module | recurse(.child_modules[]?) | .resources[]?.values | select(.plan.snapshot? and .markdown)] as $plans
  | def markdown: .plan.snapshot as $snapshot | first($plans[] | select(.plan.snapshot == $snapshot).markdown) // "";
  def unpinned: "**Its offsets are not pinned**, so they cannot be shown here.";
  def run:
    if .review.partitions == 0 and .review.first_run != true then empty
    elif .review.first_run then markdown
    elif .plan.snapshot == null then unpinned
    elif .review == null then "**The plan could not confirm that it writes only this.**\n\n" + markdown
    else "Part of this run has run before, and the rest keeps the offsets of its first plan. It will now write "
      + if .will_write then "only `\(.will_write | tojson)`." else "at most \(.review | del(.first_run) | tojson | code)." end
      + (markdown | if . == "" then . else "\n\nA first run would be this:\n\n\(.)" end) end;
  def group:
    (select(any(.actions[]; . == "delete") and .before.delete_on_destroy)
     | "**It deletes group \(.before.group_id | tojson | code)**, and drops the records that it has not finished."),
    (select(.after_unknown.start_offsets and (.after.start_at or .after_unknown.start_at)).after
     | "Where group \(.group_id | tojson | code) has no offset, it starts at \(.start_at | tojson | code), and gets no earlier record.");
  def section(text): [text] as $texts | select($texts != []) | "### \(.address | code)\n\n\($texts | join("\n\n"))\n";
  (.resource_changes[]? | select(.mode == "managed" and (.type | startswith("share_")) and .change.actions != ["no-op"])
   | section(if .type == "share_group" then .change | group else .change.after | select(. != null and .complete == null) | run end)),
  (.action_invocations[]? | select(.type | startswith("share_"))
   | section(.config_values | if .plan.snapshot then markdown else unpinned end))
' > comment.md

terraform show -json | jq -jre --arg reset share_group_offset_reset.replay \
  '.values.root_module | recurse(.child_modules[]?) | .resources[]? | select(.address == $reset).values.rollback_csv' > rollback.csv

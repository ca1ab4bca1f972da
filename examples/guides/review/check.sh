plan=$(terraform show -json tfplan) &&
  printf '%s' "${plan:-null}" | jq --argjson max_entries 100 --argjson max_skip 0 -f policy.jq

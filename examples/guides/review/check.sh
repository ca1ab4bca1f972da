terraform show -json tfplan | jq --argjson max_entries 100 --argjson max_skip 0 -f policy.jq

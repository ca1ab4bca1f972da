# After an apply that fails, the outputs are still those of the last one. So each step needs the one before.
terraform apply -auto-approve &&
  terraform output -raw markdown >> "$GITHUB_STEP_SUMMARY" &&
  terraform output -raw json | jq -e .healthy

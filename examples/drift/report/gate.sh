# Keep the &&: after a failed apply, the outputs still have the previous results.
terraform apply -auto-approve &&
  terraform output -raw markdown >> "$GITHUB_STEP_SUMMARY" &&
  terraform output -raw json | jq -e .healthy

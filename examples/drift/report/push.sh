# PUT replaces all of the job's samples. POST would keep the sample of a finding that has gone.
terraform apply -auto-approve &&
  terraform output -raw prometheus | curl --fail --silent --show-error --request PUT --data-binary @- "$PUSHGATEWAY/metrics/job/share"

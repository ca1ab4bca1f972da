# PUT replaces all of the job's samples. After a POST, those of a finding that has cleared would stay.
terraform apply -auto-approve &&
  terraform output -raw prometheus | curl --fail --silent --show-error --request PUT --data-binary @- "$PUSHGATEWAY/metrics/job/share"

terraform apply -auto-approve &&
  terraform output -raw backup > backup.new &&
  jq -e .checksum backup.new &&
  mv backup.new backup.json

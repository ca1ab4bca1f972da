terraform apply -auto-approve &&
  terraform output -raw backup > backup.new &&
  grep -q '"checksum"' backup.new &&
  mv backup.new backup.json

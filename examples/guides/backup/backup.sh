terraform apply -auto-approve && terraform output -raw backup > backup.json

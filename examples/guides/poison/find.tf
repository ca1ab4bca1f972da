data "share_group_offsets" "workers" {
  groups         = { "billing-workers" = {} }
  with_positions = true
  fail_on_error  = true
}

output "redelivered" {
  value = {
    for key, at in data.share_group_offsets.workers.results["billing-workers"].positions :
    key => { offset = at.resume_offset, deliveries = at.delivery_count } if coalesce(at.delivery_count, 0) >= 2
  }
}

resource "share_group_offset_reset" "from_file" {
  group_id = "billing-workers"
  topics   = provider::share::parse_offsets_csv(file("${path.module}/offsets.csv"), "billing-workers")
  trigger  = "INC-4312"
}

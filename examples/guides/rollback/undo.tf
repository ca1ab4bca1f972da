resource "share_group_offset_reset" "undo" {
  group_id   = "billing-workers"
  all_topics = { undo = "INC-4312" }
  trigger    = "INC-4312-undo"
}

variable "group_id" {
  type    = string
  default = "billing-workers"
}

variable "incident" {
  type    = object({ id = string, since = string })
  default = null
}

variable "is_throwaway" {
  type    = bool
  default = false
}

resource "share_group" "workers" {
  group_id          = var.group_id
  start_at          = { orders = "latest" }
  delete_on_destroy = var.is_throwaway
}

data "share_group_offset_plan" "replay" {
  count      = var.incident == null ? 0 : 1
  group_id   = var.group_id
  all_topics = { to_datetime = var.incident.since }
  direction  = "back_only"
}

resource "share_group_offset_reset" "replay" {
  count   = var.incident == null ? 0 : 1
  plan    = data.share_group_offset_plan.replay[0].plan
  trigger = var.incident.id
}

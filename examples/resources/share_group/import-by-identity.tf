import {
  to       = share_group.billing
  identity = { group_id = "billing-workers" }
}

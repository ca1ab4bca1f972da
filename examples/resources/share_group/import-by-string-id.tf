import {
  to = share_group.billing
  id = "billing-workers"
}

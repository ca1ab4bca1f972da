terraform import share_group.billing billing-workers

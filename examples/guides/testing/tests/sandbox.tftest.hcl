provider "share" {
  tls_enabled = false
}

variables {
  group_id     = "test-of-billing-workers"
  is_throwaway = true
}

run "start_the_group" {}

run "replay" {
  variables {
    # The journal outlives the test, and a trigger writes only once.
    incident = { id = "test-${uuid()}", since = "2026-12-24T14:05:00+01:00" }
  }

  assert {
    condition     = share_group_offset_reset.replay[0].start_offsets["orders:0"] == 40
    error_message = "The group did not go back to the first record of the incident."
  }
}

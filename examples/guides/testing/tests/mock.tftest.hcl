mock_provider "share" {}

run "no_incident_no_reset" {
  assert {
    condition     = length(share_group_offset_reset.replay) == 0
    error_message = "There is a reset without an incident."
  }
}

run "an_incident_names_its_reset" {
  variables {
    incident = { id = "INC-4312", since = "2026-12-24T14:05:00+01:00" }
  }

  assert {
    condition     = share_group_offset_reset.replay[0].trigger == "INC-4312"
    error_message = "The trigger is not the incident's number."
  }
}

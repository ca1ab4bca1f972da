variable "group_pattern" {
  description = "Report on the share groups whose ID this regular expression (RE2) matches."
  type        = string
  nullable    = false
}

variable "lag_thresholds" {
  description = "The total lag from which a group's status is warning, and from which it is critical."
  type        = object({ warning = number, critical = number })
  default     = { warning = 1000, critical = 10000 }
  nullable    = false

  validation {
    condition     = try(0 < var.lag_thresholds.warning && var.lag_thresholds.warning <= var.lag_thresholds.critical, false)
    error_message = "The warning threshold must be above 0, and not above the critical one."
  }
}

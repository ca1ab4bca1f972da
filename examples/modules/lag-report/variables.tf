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

variable "with_positions" {
  description = "Also report how long each group's oldest unfinished record has waited. max_age and retention_margin turn this on too."
  type        = bool
  default     = false
  nullable    = false
}

variable "max_age" {
  description = "Report overdue and no_consumers for unfinished records that are older than this, such as 15m. null turns it off."
  type        = string
  default     = "1h"
}

variable "retention_margin" {
  description = "Report expiring for unfinished records that retention will remove within this time, such as 6h. Defaults to 10m where the principal may read the retention."
  type        = string
  default     = null
}

variable "observe_for" {
  description = "Watch the groups with members for this long, such as 20s, for their rates and the time to catch up. Also reports stalled for a group that finishes nothing."
  type        = string
  default     = null
}

variable "check_dead_letters" {
  description = "Report dead_letters_dropped if Kafka would not write to a group's dead-letter topic. By default this is checked where the principal may read the settings."
  type        = bool
  default     = null
}

variable "dead_letters_within" {
  description = "Count each group's dead letters of this last period. A group whose dead letters may not be read has the status unknown. null turns it off."
  type        = string
  default     = "1h"
}

variable "max_dead_letters" {
  description = "How many dead letters a group may have in that time, and still be ok."
  type        = number
  default     = 0
  nullable    = false
}

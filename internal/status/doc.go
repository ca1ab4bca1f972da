// Package status has what Kafka says of one group, topic or partition: codes, errors and outcomes. It does no I/O.
package status

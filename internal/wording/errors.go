package wording

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// Explain gives Kafka's code and message, and the ACL to grant if one is missing.
func Explain(err *status.Error) string {
	text := strings.TrimRight(err.Error(), ". ") + "."
	if err.ACL != (status.ACL{}) {
		text += fmt.Sprintf(" Grant the provider's principal %s.", err.ACL)
	}
	return text
}

// Failure words the error of a whole call that had this budget.
func Failure(err error, budget time.Duration) string {
	if kafkaErr, ok := errors.AsType[*status.Error](err); ok {
		return Explain(kafkaErr)
	}
	if starved, ok := errors.AsType[kafka.Starved](err); ok {
		return Sentence(starved)
	}
	switch {
	case errors.Is(err, context.Canceled):
		return "Terraform was interrupted."
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Sprintf("Kafka did not answer within %s. If the cluster is healthy, raise timeout in the provider block, or set a timeouts block.", budget)
	}
	return Sentence(err)
}

// Sentence turns an error into the start of a diagnostic's detail.
func Sentence(err error) string {
	return capitalized(strings.TrimSuffix(err.Error(), ".")) + "."
}

// explainForWrite names the ACL that the write will need, which implies the one
// that the check lacked, so that one grant is enough.
func explainForWrite(err *status.Error) string {
	if !lacksDescribe(err) {
		return Explain(err)
	}
	acl := err.ACL
	acl.Operation = "READ"
	return fmt.Sprintf("%s The write needs %s, which includes DESCRIBE.", Explain(err), acl)
}

// explainForReset is explainForWrite for what can also be a delete.
func explainForReset(err *status.Error) string {
	if !lacksDescribe(err) || err.Code != status.GroupAuthorizationFailed {
		return explainForWrite(err)
	}
	acl := err.ACL
	acl.Operation = "DELETE"
	return fmt.Sprintf("%s A delete needs %s.", explainForWrite(err), acl)
}

func lacksDescribe(err *status.Error) bool {
	return err.ACL.Operation == "DESCRIBE" && err.ACL.Name != ""
}

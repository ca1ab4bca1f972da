package reset

import (
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/status"
)

// rightsFor lists the ACLs that writing the moves takes.
func (e *Engine) rightsFor(v *verdict) (needed []status.ACL) {
	needed = groupRightsFor(v)
	for _, topic := range names.TopicsOf(keysOf(v.moves)) {
		needed = append(needed, status.ACL{Operation: "READ", Resource: "topic", Name: topic})
	}
	if e.history.IsDurable() {
		needed = append(needed, status.ACL{Operation: "WRITE", Resource: "topic", Name: e.history.Topic()})
	}
	return needed
}

func groupRightsFor(v *verdict) (needed []status.ACL) {
	if slices.ContainsFunc(v.moves, isAlter) {
		needed = append(needed, status.ACL{Operation: "READ", Resource: "group", Name: v.spec.Group})
	}
	if slices.ContainsFunc(v.moves, isDelete) {
		needed = append(needed, status.ACL{Operation: "DELETE", Resource: "group", Name: v.spec.Group})
	}
	return needed
}

// denialProblems is for an apply, as a plan can have another principal. A denied topic is no problem of the
// check: Kafka refuses its entries alone.
func denialProblems(v *verdict) (problems []Problem) {
	for _, acl := range groupRightsFor(v) {
		if group := v.group; group.Denies(acl.Operation) {
			group.Err = &status.Error{Code: status.GroupAuthorizationFailed, Message: "Kafka would refuse the write.", ACL: acl}
			problems = append(problems, UnusableGroup{group})
		}
	}
	return problems
}

package reset

import (
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// rightsFor lists the ACLs that writing the moves takes.
func (e *Engine) rightsFor(p *prepared) (needed []kafka.ACL) {
	needed = groupRightsFor(p)
	for _, topic := range names.TopicsOf(keysOf(p.moves)) {
		needed = append(needed, kafka.ACL{Operation: "READ", Resource: "topic", Name: topic})
	}
	if e.history.IsDurable() {
		needed = append(needed, kafka.ACL{Operation: "WRITE", Resource: "topic", Name: e.history.Topic()})
	}
	return needed
}

func groupRightsFor(p *prepared) (needed []kafka.ACL) {
	if slices.ContainsFunc(p.moves, isAlter) {
		needed = append(needed, kafka.ACL{Operation: "READ", Resource: "group", Name: p.spec.Group})
	}
	if slices.ContainsFunc(p.moves, isDelete) {
		needed = append(needed, kafka.ACL{Operation: "DELETE", Resource: "group", Name: p.spec.Group})
	}
	return needed
}

// denialProblems is for an apply, as a plan can have another principal. A denied topic is no problem of the
// check: Kafka refuses its entries alone.
func denialProblems(p *prepared) (problems []Problem) {
	for _, acl := range groupRightsFor(p) {
		if group := p.group; group.Denies(acl.Operation) {
			group.Err = &kafka.Error{Code: kafka.GroupAuthorizationFailed, Message: "Kafka would refuse the write.", ACL: acl}
			problems = append(problems, UnusableGroup{group})
		}
	}
	return problems
}

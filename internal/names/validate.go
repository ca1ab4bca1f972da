package names

import (
	"errors"
	"fmt"
	"math"
	"strings"
)

// ValidateGroupID refuses an ID that cannot name a group.
func ValidateGroupID(id string) error {
	switch {
	case strings.TrimSpace(id) == "":
		return errors.New("a group ID must not be empty or blank")
	case len(id) > math.MaxInt16:
		return fmt.Errorf("a group ID must not be longer than %d bytes", math.MaxInt16)
	}
	return nil
}

const maxTopicLength = 249

// ValidateTopic refuses a name that Kafka would not accept for a topic.
func ValidateTopic(name string) error {
	illegal := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("._-", r)
	}
	if name == "" || name == "." || name == ".." || len(name) > maxTopicLength || strings.ContainsFunc(name, illegal) {
		return fmt.Errorf("%.300q is not a topic name: use 1 to %d ASCII letters, digits, dots, underscores and hyphens", name, maxTopicLength)
	}
	return nil
}

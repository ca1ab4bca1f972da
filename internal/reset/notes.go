package reset

import (
	"fmt"
	"strings"

	"terraform.local/kafka/terraform-provider-share/internal/shareoffsets"
)

// Note is something to tell the person who runs a reset, written for an incident:
// what happened, to what, and what to do next.
type Note struct {
	// Key is the entry that the note is about, if it is about one.
	Key Key
	// Argument is the top-level argument at fault, if one is.
	Argument string
	// Cause is the same for notes that can be summed up together.
	Cause   string
	Summary string
	Detail  string
}

func count[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List joins the first few items, and counts the rest.
func List(items []string) string {
	const shown = 10
	if len(items) <= shown {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}

func listKeys(keys []Key) string {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = key.String()
	}
	return List(names)
}

func listMembers(members []shareoffsets.Member) string {
	names := make([]string, len(members))
	for i, member := range members {
		names[i] = fmt.Sprintf("client %q at %s", member.ClientID, strings.TrimPrefix(member.Host, "/"))
	}
	return List(names)
}

// Explain gives Kafka's code and message, and the ACL to grant if one is missing.
func Explain(err *shareoffsets.Error) string {
	text := strings.TrimRight(err.Error(), ". ") + "."
	if err.ACL != "" {
		text += fmt.Sprintf(" Grant the provider's principal %s.", err.ACL)
	}
	return text
}

// explainForReset names the ACL that the write will need, which implies the one
// that the check lacked, so that one grant is enough.
func explainForReset(err *shareoffsets.Error) string {
	if resource, ok := strings.CutPrefix(err.ACL, "DESCRIBE on "); ok && !strings.HasPrefix(resource, "every") {
		text := Explain(err) + " The write needs READ on " + resource + ", which includes DESCRIBE."
		if err.Code == shareoffsets.GroupAuthorizationFailed {
			text += " A delete needs DELETE on " + resource + "."
		}
		return text
	}
	return Explain(err)
}

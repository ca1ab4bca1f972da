package journal

import (
	"cmp"
	"net/url"
	"os"
	"os/user"
	"strings"
)

// pipelines has, for each CI system, who started a run and where it can be seen. The
// first whose marker variable is set counts.
var pipelines = []struct{ marker, who, link string }{
	// HCP Terraform names no person, and no address. Its page for the run has the person.
	{"TFC_RUN_ID", "$TFC_RUN_ID of workspace $TFC_WORKSPACE_SLUG", ""},
	{"GITHUB_RUN_ID", "$GITHUB_ACTOR", "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"},
	{"CI_JOB_URL", "$GITLAB_USER_LOGIN", "$CI_JOB_URL"},
	{"BUILDKITE_BUILD_URL", "$BUILDKITE_BUILD_CREATOR", "$BUILDKITE_BUILD_URL"},
	{"CIRCLE_BUILD_URL", "$CIRCLE_USERNAME", "$CIRCLE_BUILD_URL"},
	{"BUILD_URL", "$BUILD_USER_ID", "$BUILD_URL"},
	// Atlantis gives the person to a workflow's run steps. Its built-in steps get only the
	// project's folder, whose path has the repository and the pull request's number.
	{"PULL_URL", "$USER_NAME", "$PULL_URL"},
	{"ATLANTIS_TERRAFORM_VERSION", "$USER_NAME Atlantis in $DIR", ""},
}

// DefaultActor says who is running: a CI system's actor and run, or else user@host.
func DefaultActor(getenv func(string) string) string {
	for _, p := range pipelines {
		link, err := url.Parse(os.Expand(p.link, getenv))
		if getenv(p.marker) != "" && err == nil {
			link.User, link.RawQuery = nil, "" // Either can hold a secret.
			return strings.TrimSpace(os.Expand(p.who, getenv) + " " + link.String())
		}
	}
	name := "unknown"
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	host, _ := os.Hostname()
	return name + "@" + cmp.Or(host, "unknown")
}

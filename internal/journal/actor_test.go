package journal

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheDefaultActorNamesThePersonOrTheRunAndHoldsNoSecret(t *testing.T) {
	assert.Regexp(t, `^.+@.+$`, DefaultActor(func(string) string { return "" }))
	for want, variables := range map[string]map[string]string{
		"ada https://ci.example.com/job/7/": {"BUILD_USER_ID": "ada", "BUILD_URL": "https://bot:hunter2@ci.example.com/job/7/?token=hunter2"},

		"run-7Ui of workspace acme/kafka": {"TFC_RUN_ID": "run-7Ui", "TFC_WORKSPACE_SLUG": "acme/kafka"},

		"ada https://git.example.com/acme/kafka/pull/2": {"ATLANTIS_TERRAFORM_VERSION": "1.15.5", "USER_NAME": "ada", "PULL_URL": "https://git.example.com/acme/kafka/pull/2"},
		"Atlantis in /data/repos/acme/kafka/2/default":  {"ATLANTIS_TERRAFORM_VERSION": "1.15.5", "DIR": "/data/repos/acme/kafka/2/default"},
	} {
		assert.Equal(t, want, DefaultActor(func(name string) string { return variables[name] }))
	}
}

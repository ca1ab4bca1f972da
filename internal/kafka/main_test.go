package kafka_test

import (
	"testing"

	"terraform.local/kafka/terraform-provider-share/internal/dev/clienttest"
	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
)

const group = clienttest.Group

var orders0, orders1, payments0 = clienttest.Orders0, clienttest.Orders1, clienttest.Payments0

type fixture = clienttest.Fixture

func simulate(t *testing.T, test func(f fixture)) {
	t.Helper()
	clienttest.Simulate(t, kafkatest.Options{}, test)
}

package shareoffsets

import (
	"fmt"

	"terraform.local/kafka/terraform-provider-share/internal/names"
)

// Selection says which of a group's partitions to read. The zero value is [All].
type Selection struct {
	narrowed   bool
	partitions []names.Key
}

// All selects every partition that the group has state for.
func All() Selection { return Selection{} }

// Only selects exactly these partitions. Given none, it selects nothing.
func Only(partitions ...names.Key) Selection {
	return Selection{narrowed: true, partitions: partitions}
}

// IsAll reports whether s is [All].
func (s Selection) IsAll() bool { return !s.narrowed }

// Partitions lists what [Only] was given.
func (s Selection) Partitions() []names.Key { return s.partitions }

// IsEmpty reports whether s selects nothing.
func (s Selection) IsEmpty() bool { return s.narrowed && len(s.partitions) == 0 }

func validatePartitions(partitions []names.Key) error {
	seen := make(map[names.Key]bool, len(partitions))
	for _, p := range partitions {
		if err := names.ValidateTopic(p.Topic); err != nil {
			return err
		}
		if p.Partition < 0 {
			return fmt.Errorf("partition %d of topic %q has a negative number", p.Partition, p.Topic)
		}
		if seen[p] {
			return fmt.Errorf("partition %s is named twice", p)
		}
		seen[p] = true
	}
	return nil
}

package journal

import (
	"fmt"
	"strings"
	"time"
)

// Flaw is a reason not to trust a journal, or not to be able to read it.
//
//sumtype:decl
type Flaw interface {
	error
	flaw()
}

type (
	// ManyPartitions is a topic whose records have no single order.
	ManyPartitions struct{ Partitions int32 }
	// WrongSettings let Kafka lose records, or leave them undated. Each is name=value.
	WrongSettings struct {
		Has, Needs []string
		// Retention is the topic's, if that is too short.
		Retention time.Duration
	}
	// LostRecords is a topic from which records are gone, from Offset on.
	LostRecords struct{ Offset int64 }
	// FewReplicas is a topic that cannot take a record now.
	FewReplicas struct{ InSync, Needed int }
	// NewerFormat is a record that only a later release can read.
	NewerFormat struct {
		Offset int64
		Format int
	}
	// DamagedRecord is one of the journal's own that cannot be parsed.
	DamagedRecord struct {
		Offset int64
		Err    error
	}
)

func (ManyPartitions) flaw() {}
func (WrongSettings) flaw()  {}
func (LostRecords) flaw()    {}
func (FewReplicas) flaw()    {}
func (NewerFormat) flaw()    {}
func (DamagedRecord) flaw()  {}

func (f ManyPartitions) Error() string { return fmt.Sprintf("it has %d partitions", f.Partitions) }
func (f WrongSettings) Error() string  { return "it has " + strings.Join(f.Has, ", ") }
func (f LostRecords) Error() string {
	return fmt.Sprintf("it has lost the record at offset %d", f.Offset)
}
func (f FewReplicas) Error() string {
	return fmt.Sprintf("it has too few in-sync replicas, %d of the %d that it needs", f.InSync, f.Needed)
}
func (f NewerFormat) Error() string {
	return fmt.Sprintf("its record at offset %d has format %d", f.Offset, f.Format)
}
func (f DamagedRecord) Error() string {
	return fmt.Sprintf("its record at offset %d is damaged: %v", f.Offset, f.Err)
}

// NotCreated is a topic that the cluster would not create.
type NotCreated struct {
	Err error
	// Retention is the one that was asked for.
	Retention time.Duration
}

func (e NotCreated) Error() string { return e.Err.Error() }
func (e NotCreated) Unwrap() error { return e.Err }

package redrive

import (
	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/names"
	"terraform.local/kafka/terraform-provider-share/internal/place"
	"terraform.local/kafka/terraform-provider-share/internal/request"
)

// event is what a record of the journal adds to a run. Just one field is set.
type event struct {
	Selection *selectionEvent `json:"selection,omitempty"`
	Intent    *intentEvent    `json:"intent,omitempty"`
	Join      *joinEvent      `json:"join,omitempty"`
	Outcome   *outcomeEvent   `json:"outcome,omitempty"`
	Failure   *failureEvent   `json:"failure,omitempty"`
	Answer    *answerEvent    `json:"answer,omitempty"`
}

// selectionEvent begins a run. One that a state has put back into a new journal also has what came of it.
type selectionEvent struct {
	Selection
	Copied  Offsets `json:"copied,omitempty"`
	GivenUp Offsets `json:"given_up,omitempty"`
	// Doubts has the chunks whose last records may have been copied.
	Doubts []doubt `json:"doubts,omitempty"`
	// IsUnfinished keeps the run from going on, as a later apply may have copied more than the state knows.
	IsUnfinished bool `json:"unfinished,omitempty"`
}

func (e selectionEvent) mayHaveCopied() bool { return len(e.Copied) > 0 || len(e.Doubts) > 0 }

// doubt is a chunk as a state keeps it.
type doubt struct {
	ID         string      `json:"id"`
	Intent     intentEvent `json:"intent"`
	Copied     int64       `json:"copied,omitempty"`
	IsAccepted bool        `json:"accepted,omitempty"`
}

// intentEvent claims a chunk. The record's ID is the chunk's.
type intentEvent struct {
	// Selection is the ID of the record that the owner took to be the run's.
	Selection string      `json:"selection"`
	Partition names.Key   `json:"partition"`
	Offsets   place.Spans `json:"offsets"`
	To        destination `json:"to"`
	// Producer is new, so the sequence starts at 0.
	Producer kafka.ProducerID `json:"producer"`
	// Decision is what resolve had for the partition. It cannot answer what comes of this.
	Decision request.Decision `json:"decision,omitempty"`
}

// destination is where a chunk's copies go. None lies below End.
type destination struct {
	Partition names.Key `json:"partition"`
	TopicID   string    `json:"topic_id"`
	End       int64     `json:"end"`
}

// joinEvent is an intent to send the rest of a chunk that is in doubt.
type joinEvent struct {
	Chunk string `json:"chunk"`
}

// outcomeEvent says how many of a chunk's first records are copied.
type outcomeEvent struct {
	Chunk  string `json:"chunk"`
	Copied int64  `json:"copied"`
	// Ends is the ID of an intent or a join whose owner knows that it has written none of the rest, and sends no more.
	Ends string `json:"ends,omitempty"`
}

// failureEvent is records that cannot be copied for a fault of their own. Each apply tries them again.
type failureEvent struct {
	Partition names.Key        `json:"partition"`
	Offsets   place.Spans      `json:"offsets"`
	Decision  request.Decision `json:"decision,omitempty"`
}

// answerEvent is a person's word on a partition. Without a decision it is that of missing = "leave".
type answerEvent struct {
	Partition names.Key        `json:"partition"`
	Decision  request.Decision `json:"decision,omitempty"`
	// Chunks are in doubt. GivenUp is what an accept leaves uncopied.
	Chunks  []string    `json:"chunks,omitempty"`
	GivenUp place.Spans `json:"given_up,omitempty"`
}

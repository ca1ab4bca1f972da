package journal

import (
	"context"
	"errors"
	"slices"

	"terraform.local/kafka/terraform-provider-share/internal/run"
)

// Extent is how far a journal went. The zero value is before any record. Pins store it.
type Extent struct {
	TopicID string `json:"topic_id"`
	End     int64  `json:"end"`
}

// Extent fails unless the journal may be read.
func (j *Journal) Extent(ctx context.Context) (Extent, error) {
	topicID, err := j.TopicID(ctx)
	if err != nil || topicID == "" {
		return Extent{}, err
	}
	page, err := retainedLog{j}.Fetch(ctx, 0, 1)
	return Extent{topicID, page.End}, err
}

// ReadUpTo returns a run as it was when the journal had some extent, whatever has come since.
func (j *Journal) ReadUpTo(ctx context.Context, id run.ID, extent Extent) (run.Run, error) {
	if extent.End == 0 {
		return run.Run{}, nil
	}
	read, err := j.ReadRecent(ctx, id)
	if err == nil && !read.reaches(extent) {
		read, err = j.ReadToEnd(ctx, id)
	}
	if err != nil {
		return run.Run{}, err
	}
	if !read.reaches(extent) {
		return run.Run{}, errors.New("it no longer has the records that it had then")
	}
	isLater := func(r *appended) bool { return r.offset >= extent.End }
	return runOf(slices.DeleteFunc(slices.Clone(read.records), isLater)), nil
}

func (s Snapshot) reaches(extent Extent) bool {
	return s.TopicID == extent.TopicID && s.end >= extent.End
}

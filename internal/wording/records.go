package wording

import (
	"errors"
	"fmt"
	"time"

	"terraform.local/kafka/terraform-provider-share/internal/kafka"
	"terraform.local/kafka/terraform-provider-share/internal/records"
	"terraform.local/kafka/terraform-provider-share/internal/sharestate"
)

// RecordsFailure words the error of a read of records that had this budget.
func RecordsFailure(query records.Query, err error, budget time.Duration) Note {
	if outside, ok := errors.AsType[records.OutOfRange](err); ok {
		detail := fmt.Sprintf("The log holds offsets %d to %d. Choose offsets in that range.", outside.Log.Start, outside.Log.End-1)
		if outside.Log.Start == outside.Log.End {
			detail = fmt.Sprintf("The log is empty, and its next record will get offset %d.", outside.Log.End)
		}
		return Note{Argument: "offsets", Summary: fmt.Sprintf("%s has no offset %d", query.Partition, outside.Offset), Detail: detail}
	}
	if large, ok := errors.AsType[records.TooLarge](err); ok {
		return tooLarge(query, large)
	}
	if absent, ok := errors.AsType[records.NoOffset](err); ok {
		return withoutOffset(query, absent.Type)
	}
	detail := Failure(err, budget)
	if starved, ok := errors.AsType[kafka.Starved](err); ok {
		detail = Sentence(starved)
	}
	return Note{Summary: fmt.Sprintf("The records of group %q in %s cannot be read", query.Group, query.Partition), Detail: detail}
}

func tooLarge(query records.Query, large records.TooLarge) Note {
	fix := fmt.Sprintf("Read offset %d and those above it in a second data source.", large.Offset)
	if large.IsFirst {
		fix = fmt.Sprintf("The record at offset %d is too large by itself. Save it with a consumer, such as kafka-console-consumer.sh.", large.Offset)
	}
	return Note{
		Argument: "offsets",
		Summary:  fmt.Sprintf("The records of %s have more than %d MiB, which is the limit", query.Partition, records.MaxWholeBytes>>20),
		Detail:   "A record that is named in offsets is never cut. " + fix,
	}
}

// cutContents has a note if the contents of any record are not whole.
func cutContents(query records.Query, listing records.Listing) []Note {
	var offsets []string
	for _, record := range listing.Records {
		if record.Contents.IsTruncated {
			offsets = append(offsets, fmt.Sprint(record.Offset))
		}
	}
	if offsets == nil {
		return nil
	}
	return []Note{{
		Argument: "include",
		Summary:  fmt.Sprintf("The contents of %s are cut at %d KiB for these offsets: %s", query.Partition, records.MaxBytes>>10, List(offsets)),
		Detail:   "To get a record whole, name it in offsets.",
	}}
}

func withoutOffset(query records.Query, kind kafka.GroupType) Note {
	switch kind {
	case kafka.NoGroup:
		return Note{Argument: "group_id", Summary: fmt.Sprintf("Group %q does not exist", query.Group), Detail: "Check group_id. The share_groups data source lists the groups."}
	case kafka.ShareGroup:
		return Note{
			Summary: fmt.Sprintf("Group %q has no offset in %s", query.Group, query.Partition),
			Detail:  "The group has never acknowledged a record in that partition, or been reset there. Check topic and partition: share_group_offsets lists the group's partitions.",
		}
	default:
		return Note{Argument: "group_id", Summary: fmt.Sprintf("%q is a %s group", query.Group, kind), Detail: "Only a share group has unfinished records. Check group_id."}
	}
}

// RecordsWarnings says what a listing lacks. mayBeExact is false if exact states are off or denied.
func RecordsWarnings(query records.Query, listing records.Listing, mayBeExact bool) (notes []Note) {
	notes = cutContents(query, listing)
	if len(listing.Recordless) > 0 {
		offsets := make([]string, len(listing.Recordless))
		for i, offset := range listing.Recordless {
			offsets[i] = fmt.Sprint(offset)
		}
		notes = append(notes, Note{
			Argument: "offsets",
			Summary:  fmt.Sprintf("%s has no record at %s", query.Partition, List(offsets)),
			Detail:   "Such an offset has been compacted away, or marks the end of a transaction. No consumer gets it, and the records attribute leaves it out.",
		})
	}
	if listing.IsExact || len(listing.Unfinished) == 0 {
		return notes
	}
	remedy := fmt.Sprintf("Grant the provider's principal READ on topic %q, and do not set exact_positions = false.", sharestate.Topic)
	switch {
	case listing.WhyInexact != nil:
		remedy = Explain(listing.WhyInexact)
	case mayBeExact:
		remedy = "The group's exact state could not be used. Set exact_positions = true in the provider block to see why."
	}
	return append(notes, Note{
		Summary: fmt.Sprintf("The delivery counts of group %q in %s are not known", query.Group, query.Partition),
		Detail: fmt.Sprintf("No record below offset %d is unfinished. The list has the records from that offset on, and some of them may already be finished. %s",
			listing.Unfinished[0].First, remedy),
	})
}

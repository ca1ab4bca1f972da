package provider

import (
	"context"
	"strconv"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform.local/kafka/terraform-provider-share/internal/records"
)

var (
	rangeType = types.ObjectType{AttrTypes: map[string]attr.Type{
		"first":          types.Int64Type,
		"last":           types.Int64Type,
		"delivery_count": types.Int64Type,
	}}
	recordType = types.ObjectType{AttrTypes: map[string]attr.Type{
		"offset":         types.Int64Type,
		"timestamp":      types.StringType,
		"size":           types.Int64Type,
		"delivery_count": types.Int64Type,
		"finished":       types.BoolType,
		"aborted":        types.BoolType,
	}}
	headerType = types.ObjectType{AttrTypes: map[string]attr.Type{
		"key":            types.StringType,
		"key_encoding":   types.StringType,
		"value":          types.StringType,
		"value_encoding": types.StringType,
	}}
	contentsType = types.ObjectType{AttrTypes: map[string]attr.Type{
		"key":            types.StringType,
		"key_encoding":   types.StringType,
		"value":          types.StringType,
		"value_encoding": types.StringType,
		"headers":        types.ListType{ElemType: headerType},
		"truncated":      types.BoolType,
	}}

	rangeWire    = rangeType.TerraformType(context.Background())
	recordWire   = recordType.TerraformType(context.Background())
	headerWire   = headerType.TerraformType(context.Background())
	contentsWire = contentsType.TerraformType(context.Background())
)

func listingValues(listing records.Listing, include records.Parts) attributes {
	var contents attributes
	if include != (records.Parts{}) {
		contents = attributes{}
		for _, record := range listing.Records {
			contents[strconv.FormatInt(record.Offset, 10)] = contentsValue(record.Contents)
		}
	}
	return attributes{
		"exact":      tftypes.NewValue(tftypes.Bool, listing.IsExact),
		"unfinished": listOfRows(rangeWire, listing.Unfinished, rangeValue),
		"records":    listOfRows(recordWire, listing.Records, recordValue),
		"contents":   mapValue(contentsWire, contents),
	}
}

func listOfRows[T any](element tftypes.Type, rows []T, value func(T) tftypes.Value) tftypes.Value {
	values := make([]tftypes.Value, len(rows))
	for i, row := range rows {
		values[i] = value(row)
	}
	return tftypes.NewValue(tftypes.List{ElementType: element}, values)
}

func rangeValue(r records.Range) tftypes.Value {
	return tftypes.NewValue(rangeWire, attributes{"first": figure(r.First), "last": figure(r.Last), "delivery_count": figure(r.DeliveryCount)})
}

func recordValue(record records.Record) tftypes.Value {
	// A producer may give a record no timestamp, which Kafka stores as -1.
	timestamp := nullText
	if record.Time.UnixMilli() >= 0 {
		timestamp = tftypes.NewValue(tftypes.String, record.Time.UTC().Format(time.RFC3339Nano))
	}
	return tftypes.NewValue(recordWire, attributes{
		"offset":         figure(record.Offset),
		"timestamp":      timestamp,
		"size":           figure(record.Size),
		"delivery_count": figure(record.DeliveryCount),
		"finished":       tftypes.NewValue(tftypes.Bool, record.IsFinished),
		"aborted":        tftypes.NewValue(tftypes.Bool, record.IsAborted),
	})
}

func contentsValue(contents records.Contents) tftypes.Value {
	fields := attributes{
		"headers":   tftypes.NewValue(tftypes.List{ElementType: headerWire}, nil),
		"truncated": tftypes.NewValue(tftypes.Bool, contents.IsTruncated),
	}
	fields["key"], fields["key_encoding"] = textAndEncoding(contents.Key)
	fields["value"], fields["value_encoding"] = textAndEncoding(contents.Value)
	if contents.Headers != nil {
		fields["headers"] = listOfRows(headerWire, contents.Headers, headerValue)
	}
	return tftypes.NewValue(contentsWire, fields)
}

func headerValue(header records.Header) tftypes.Value {
	fields := attributes{}
	fields["key"], fields["key_encoding"] = textAndEncoding(&header.Key)
	fields["value"], fields["value_encoding"] = textAndEncoding(header.Value)
	return tftypes.NewValue(headerWire, fields)
}

func textAndEncoding(text *records.Text) (value, encoding tftypes.Value) {
	if text == nil {
		return nullText, nullText
	}
	name := "text"
	if text.IsBase64 {
		name = "base64"
	}
	return tftypes.NewValue(tftypes.String, text.Text), tftypes.NewValue(tftypes.String, name)
}

package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"terraform.local/kafka/terraform-provider-share/internal/dev/kafkatest"
	"terraform.local/kafka/terraform-provider-share/internal/place"
)

const (
	// clientName is the command that produces and consumes in the sandbox.
	clientName = "sandbox"

	// A consumer stops when it has had no record for a while. Its first wait includes joining the group.
	firstWait, laterWait = 8 * time.Second, 2 * time.Second
)

var errUsage = errors.New(`usage:
  sandbox produce [-standby] [-records 100]
  sandbox consume [-standby] [-group ID] [-reject OFFSET,...] [-crash-at OFFSET]`)

// clientOptions are the flags of the sandbox command.
type clientOptions struct {
	onStandby bool
	records   int
	group     string
	rejected  []int64
	crashAt   int64
}

func runClient(ctx context.Context, args []string, out io.Writer) error {
	if len(args) == 0 {
		return errUsage
	}
	options, err := parseClientFlags(args[1:])
	if err != nil {
		return errors.Join(err, errUsage)
	}
	variable := primaryVariable
	if options.onStandby {
		variable = standbyVariable
	}
	brokers := os.Getenv(variable)
	if brokers == "" {
		return fmt.Errorf("%s is not set: source the file that make sandbox has named", variable)
	}
	switch args[0] {
	case "produce":
		return produce(ctx, brokers, options.records, out)
	case "consume":
		return consume(ctx, brokers, options, out)
	}
	return errUsage
}

func parseClientFlags(args []string) (options clientOptions, _ error) {
	flags := flag.NewFlagSet(clientName, flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.BoolVar(&options.onStandby, "standby", false, "")
	flags.IntVar(&options.records, "records", records, "")
	flags.StringVar(&options.group, "group", group, "")
	flags.Int64Var(&options.crashAt, "crash-at", -1, "")
	flags.Func("reject", "", func(list string) error {
		for text := range strings.SplitSeq(list, ",") {
			offset, err := strconv.ParseInt(text, 10, 64)
			if err != nil {
				return fmt.Errorf("%q is not an offset", text)
			}
			options.rejected = append(options.rejected, offset)
		}
		return nil
	})
	err := flags.Parse(args)
	if err == nil && flags.NArg() > 0 {
		err = fmt.Errorf("%q is not a flag", flags.Arg(0))
	}
	return options, err
}

func connect(brokers string, options ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(append(options, kgo.SeedBrokers(strings.Split(brokers, ",")...), kgo.RecordPartitioner(kgo.ManualPartitioner()))...)
}

func newOrder(partition int32, at time.Time) *kgo.Record {
	return &kgo.Record{Topic: topic, Partition: partition, Timestamp: at, Value: fmt.Appendf(nil, `{"cents":%d}`, rand.IntN(10_000))}
}

// produce appends a number of records to each partition. They are a millisecond apart, so that a failover can tell them apart.
func produce(ctx context.Context, brokers string, count int, out io.Writer) error {
	client, err := connect(brokers, kgo.RecordDeliveryTimeout(firstWait))
	if err != nil {
		return err
	}
	defer client.Close()

	var orders []*kgo.Record
	now := time.Now()
	for i := range count {
		for partition := range int32(partitions) {
			orders = append(orders, newOrder(partition, now.Add(time.Duration(i-count)*time.Millisecond)))
		}
	}
	if err := client.ProduceSync(ctx, orders...).FirstErr(); err != nil {
		return err
	}
	done := tally{}
	done.add("produced", orders...)
	done.print(out)
	return nil
}

// consume runs one member of a share group, until it has nothing to do or meets the record that crashes it.
func consume(ctx context.Context, brokers string, options clientOptions, out io.Writer) error {
	topics := []string{topic}
	if options.onStandby {
		topics = append(topics, mirroredTopic)
	}
	client, err := connect(brokers, kgo.ShareGroup(options.group), kgo.ConsumeTopics(topics...), kgo.FetchMaxWait(100*time.Millisecond))
	if err != nil {
		return err
	}
	defer client.Close()
	if err := client.Ping(ctx); err != nil {
		return err
	}

	done := tally{}
	isPoison := func(r *kgo.Record) bool { return r.Partition == 0 && r.Offset == options.crashAt }
	for wait := firstWait; ; wait = laterWait {
		polled, err := poll(ctx, client, wait)
		if err != nil {
			return err
		}
		if len(polled) == 0 {
			break
		}
		if slices.ContainsFunc(polled, isPoison) {
			fmt.Fprintf(out, "The consumer crashed at offset %d of %s.\n", options.crashAt, kafkatest.Key(topic, 0))
			done.add("left unfinished", polled...) // Close releases them, once it has stopped fetching.
			break
		}
		for _, r := range polled {
			if slices.Contains(options.rejected, r.Offset) {
				r.Ack(kgo.AckReject)
				done.add("rejected", r)
			} else {
				r.Ack(kgo.AckAccept)
				done.add("accepted", r)
			}
		}
	}
	if err := client.FlushAcks(ctx); err != nil {
		return err
	}
	done.print(out)
	return nil
}

// poll returns no records only if none came within the wait.
func poll(ctx context.Context, client *kgo.Client, wait time.Duration) ([]*kgo.Record, error) {
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for {
		fetches := client.PollFetches(waiting)
		if fetches.NumRecords() > 0 || waiting.Err() != nil {
			return fetches.Records(), ctx.Err()
		}
		if err := fetches.Err(); err != nil {
			return nil, err
		}
	}
}

// tally has offsets by their partition and what was done with them, as in "orders:0 accepted".
type tally map[string][]int64

func (t tally) add(verb string, batch ...*kgo.Record) {
	for _, r := range batch {
		label := kafkatest.Key(r.Topic, r.Partition) + " " + verb
		t[label] = append(t[label], r.Offset)
	}
}

func (t tally) print(out io.Writer) {
	if len(t) == 0 {
		fmt.Fprintln(out, "No records.")
	}
	for _, label := range slices.Sorted(maps.Keys(t)) {
		fmt.Fprintf(out, "%s %s (%d in all)\n", label, place.SpansOf(t[label]...), len(t[label]))
	}
}

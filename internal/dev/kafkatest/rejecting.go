package kafkatest

import (
	"bufio"
	_ "embed"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
)

//go:embed RejectingConsumer.java
var rejectingConsumer []byte

// The headers with which a record has [Cluster.RejectWithJava] fail it.
var (
	ToReject  = kgo.RecordHeader{Key: "fate", Value: []byte("REJECT")}
	ToRelease = kgo.RecordHeader{Key: "fate", Value: []byte("RELEASE")}
)

// RejectWithJava runs a Java consumer until the test ends. It accepts each record that is a redrive's copy, or has
// neither of those headers. The function returns all that it has been given so far.
func (c *Cluster) RejectWithJava(t TB, group, topic string) (received func() []*kgo.Record) {
	t.Helper()
	dir, err := os.MkdirTemp(c.real.dir, "consumer-")
	must(t, "making a folder for the Java consumer", err)
	source := filepath.Join(dir, "RejectingConsumer.java")
	must(t, "writing the Java consumer", os.WriteFile(source, rejectingConsumer, 0o644))
	cmd := c.Java(quickJVM, source, c.Bootstrap(), adminClientID+"-java", group, topic)
	stdout, err := cmd.StdoutPipe()
	must(t, "reading from the Java consumer", err)
	must(t, "starting the Java consumer", cmd.Start())

	var mu sync.Mutex
	var records []*kgo.Record
	var reading sync.WaitGroup
	reading.Go(func() {
		for lines := bufio.NewScanner(stdout); lines.Scan(); {
			if record, isOne := parseDelivery(topic, lines.Text()); isOne {
				mu.Lock()
				records = append(records, record)
				mu.Unlock()
			}
		}
	})
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // It may have failed already.
		reading.Wait()
		_ = cmd.Wait()
	})
	return func() []*kgo.Record {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(records)
	}
}

func parseDelivery(topic, line string) (_ *kgo.Record, isOne bool) {
	record, fields := &kgo.Record{Topic: topic}, strings.Fields(line)
	if _, err := fmt.Sscan(line, &record.Partition, &record.Offset); err != nil || len(fields) < 4 || len(fields)%2 != 0 {
		return nil, false
	}
	bytesOf := func(field string) []byte {
		if field == "null" {
			return nil
		}
		decoded, _ := hex.AppendDecode([]byte{}, []byte(field[1:])) // What is garbled compares unequal.
		return decoded
	}
	record.Key, record.Value = bytesOf(fields[2]), bytesOf(fields[3])
	for header := range slices.Chunk(fields[4:], 2) {
		record.Headers = append(record.Headers, kgo.RecordHeader{Key: string(bytesOf(header[0])), Value: bytesOf(header[1])})
	}
	return record, true
}

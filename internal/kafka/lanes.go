package kafka

import (
	"context"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// A lane is one connection. kgo has one for each of these kinds of request, but opens them
// in the queue that they share. Naming the address once for each gives each its own queue.
type lane int

const (
	promptLane lane = iota
	slowLane
	fetchLane
	produceLane
	lanes
)

func laneOf(request kmsg.Request) lane {
	_, isSlow := request.(untimed)
	switch key := kmsg.Key(request.Key()); {
	case key == kmsg.Fetch:
		return fetchLane
	case key == kmsg.Produce:
		return produceLane
	case isSlow && key != kmsg.ListOffsets:
		return slowLane
	}
	return promptLane
}

// connectFor opens the connection for such requests in the background, once. Whatever
// goes wrong there, the request itself will meet and report.
func (b *broker) connectFor(request kmsg.Request) {
	if lane := laneOf(request); !b.opened[lane].Swap(true) {
		var opener kmsg.Request = unsendable{request}
		if lane == slowLane {
			opener = untimed{opener}
		}
		go b.Request(context.Background(), opener) //nolint:errcheck // It always fails.
	}
}

// unsendable has no version, which kgo finds out after it has connected.
type unsendable struct{ kmsg.Request }

func (unsendable) MaxVersion() int16 { return -1 }

package provider

import (
	"math/big"
	"strconv"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform.local/kafka/terraform-provider-share/internal/monitor"
)

// activityValues has what a group has done over time: its dead letters, and its rates.
func activityValues(report monitor.Report, id string) attributes {
	count, topic := nullNumber, nullText
	if letters, isCounted := report.DeadLetters[id]; isCounted {
		count = figure(letters.Count)
		if letters.Topic != "" {
			topic = tftypes.NewValue(tftypes.String, letters.Topic)
		}
	}
	rates, catchUp := report.Rates[id], nullNumber
	if rates.CatchUp != nil {
		catchUp = figure(int64(*rates.CatchUp / time.Second))
	}
	return attributes{
		"dead_letters":        count,
		"dead_letter_topic":   topic,
		"finish_rate":         rateValue(rates.Finish),
		"arrival_rate":        rateValue(rates.Arrival),
		"seconds_to_catch_up": catchUp,
	}
}

// rateValue keeps three digits, which is more than a watch can tell.
func rateValue(rate *float64) tftypes.Value {
	if rate == nil {
		return nullNumber
	}
	// Terraform parses numbers at this precision, and so prints 0.1 as it is.
	const precision = 512
	rounded, _, _ := big.ParseFloat(strconv.FormatFloat(*rate, 'e', 2, 64), 10, precision, big.ToNearestEven) // It was formatted so.
	return tftypes.NewValue(tftypes.Number, rounded)
}

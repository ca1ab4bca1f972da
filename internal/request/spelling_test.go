package request

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestEverySpellingOfATimeIsTheSameInstant(t *testing.T) {
	want := time.Date(2026, 3, 1, 4, 30, 0, 0, time.UTC)
	for _, text := range []string{
		"2026-03-01T04:30:00Z", "2026-03-01T10:00:00+05:30", "2026-03-01T04:30:00.000Z", "2026-03-01T10:00:00.000+0530",
		"2026-03-01T05:30:00.000+01", "2026-02-28T23:30:00-05:00", "2026-03-01t04:30:00z", " 2026-03-01 04:30:00Z\n", "2026-03-01T04:30Z",
		"2026-03-01 04:30:00 UTC", "2026-03-01T04:30:00.000 gmt", "2026-03-01 05:30:00 +0100", "2026-03-01 05:30 +01:00", "2026-03-01 05:30:00 +0100 CET",
		"1772339400", "1772339400000", "1772339400.000",
	} {
		parsed, err := ParseTime(text)
		assert.NoError(t, err)
		assert.True(t, parsed.Equal(want), "%q is %s", text, parsed)
	}
}

func TestATimeThatCouldBeMisreadIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"2026-03-01T04:30:00":     `write "2026-03-01T04:30:00Z" for UTC`,
		"2026-03-01T04:30:00.000": "has no time zone",
		"2026-03-01 04:30":        "has no time zone",
		"2026-03-01":              "is not a date and time",
		"01/03/2026 04:30 UTC":    "is not a date and time",
		"2026-02-30T04:30:00Z":    "is not a date and time",
		"2026-03-01 04:30:00 IST": "is not a date and time",
		"202603010430":            "is not a date and time",
		"20260301":                "is not a date and time",
		"1772339400000000":        "is not a date and time",
		"":                        "is not a date and time",
	} {
		_, err := ParseTime(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestDurations(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90m": 90 * time.Minute, "1h30m": 90 * time.Minute, "PT1H30M": 90 * time.Minute, "pt90m": 90 * time.Minute, "PT1.5H": 90 * time.Minute,
		"P0DT1H30M0S": 90 * time.Minute, "P7D": 168 * time.Hour, "P1W": 168 * time.Hour, "PT0.25S": 250 * time.Millisecond, "0s": 0,
		"2d": 48 * time.Hour, "1.5d": 36 * time.Hour, "1d12h": 36 * time.Hour, "1w": 168 * time.Hour,
	} {
		parsed, err := ParseDuration(text)
		assert.NoError(t, err)
		assert.Equal(t, want, parsed, text)
	}
	for text, want := range map[string]string{
		"-90m": "negative", "-PT1H": "negative", "P1M": "months", "P1Y": "years", "P999999999D": "too long",
		"": "not a duration", "90": "not a duration", "7y": "not a duration", "999999999d": "not a duration", "P": "not a duration", "PT": "not a duration",
		"PT5": "not a duration", "PT1H30": "not a duration", "PT-1H": "not a duration", "P1H": "not a duration", "PT1H2H": "not a duration",
	} {
		_, err := ParseDuration(text)
		assert.ErrorContains(t, err, want, text)
	}
}

func TestTheNextDecisionFollowsTheHighestOfItsVerb(t *testing.T) {
	next := func(spent Spent) string {
		retry, accept := spent.Next()
		return string(retry + " " + accept)
	}
	assert.Equal(t, "retry accept", next(Spent{}.With("")))
	assert.Equal(t, "retry:2 accept", next(Spent{}.With("retry")))
	assert.Equal(t, "retry:8 accept:2", next(Spent{}.With("retry:7").With("retry:2").With("accept:0")))
}

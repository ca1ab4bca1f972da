package request

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"

	"github.com/sosodev/duration"
	str2duration "github.com/xhit/go-str2duration/v2"
)

// spacedZone is a zone as logs and consoles print it. Go adds a name after the offset.
var spacedZone = regexp.MustCompile(` (?:([+-][0-9:]+)(?: [A-Z]+)?|UTC|GMT|Z)$`)

// Epoch times have these lengths from 2001 to 2286. A date such as 202612241405 has another.
var (
	epochSeconds = regexp.MustCompile(`^[1-9][0-9]{9}(\.[0-9]{1,9})?$`)
	epochMillis  = regexp.MustCompile(`^[1-9][0-9]{12}$`)
)

// ParseTime reads RFC 3339, the zones that Kafka's CLI also takes (+01 and +0100), a zone
// after a space, and epoch seconds or milliseconds. A time without a zone is refused:
// guessing could replay or skip hours.
func ParseTime(text string) (time.Time, error) {
	normal := strings.ToUpper(strings.TrimSpace(text))
	if epochMillis.MatchString(normal) {
		normal = normal[:10] + "." + normal[10:]
	}
	if epochSeconds.MatchString(normal) {
		since, err := time.ParseDuration(normal + "s")
		return time.Unix(0, 0).Add(since), err
	}
	if zone := spacedZone.FindStringSubmatch(normal); zone != nil {
		normal = strings.TrimSuffix(normal, zone[0]) + cmp.Or(zone[1], "Z")
	}
	normal = strings.Replace(normal, " ", "T", 1)
	for _, clock := range []string{"2006-01-02T15:04:05", "2006-01-02T15:04"} {
		for _, zone := range []string{"Z07:00", "Z0700", "Z07"} {
			if parsed, err := time.Parse(clock+zone, normal); err == nil {
				return parsed, nil
			}
		}
		if _, err := time.Parse(clock, normal); err == nil {
			return time.Time{}, fmt.Errorf("%q has no time zone: write %q for UTC, or add an offset such as +01:00", text, normal+"Z")
		}
	}
	return time.Time{}, fmt.Errorf(`%q is not a date and time with a zone, such as "2026-12-24T14:05:00+01:00" or "2026-12-24T13:05:00.000Z", nor epoch seconds or milliseconds`, text)
}

// isoDuration has each unit once and in order. The library would read "PT1H2H" as 2h.
var isoDuration = regexp.MustCompile(strings.ReplaceAll(`^P(nY)?(nM)?(nW)?(nD)?(T(nH)?(nM)?(nS)?)?$`, "n", `[0-9.]+`))

// ParseDuration reads Go's spelling with days and weeks ("90m", "2d") and ISO 8601's ("PT1H30M").
func ParseDuration(text string) (time.Duration, error) {
	trimmed := strings.TrimSpace(text)
	if strings.HasPrefix(trimmed, "-") {
		return 0, fmt.Errorf("%q is negative: leave the sign out", text)
	}
	if parsed, err := str2duration.ParseDuration(trimmed); err == nil {
		return parsed, nil
	}

	upper := strings.ToUpper(trimmed)
	iso, err := duration.Parse(upper)
	if err != nil || !isoDuration.MatchString(upper) || strings.HasSuffix(upper, "P") || strings.HasSuffix(upper, "T") {
		return 0, fmt.Errorf(`%q is not a duration, such as "90m", "2d", "PT1H30M" or "P7D"`, text)
	}
	if iso.Years != 0 || iso.Months != 0 {
		return 0, fmt.Errorf(`%q counts months or years, whose length varies: use days, as in "P30D", or "PT30M" for minutes`, text)
	}
	seconds := ((iso.Weeks*7+iso.Days)*24+iso.Hours)*3600 + iso.Minutes*60 + iso.Seconds
	if seconds >= math.MaxInt64/float64(time.Second) {
		return 0, fmt.Errorf("%q is too long a duration", text)
	}
	return iso.ToTimeDuration(), nil
}

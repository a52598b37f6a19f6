package config

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // CRON_TZ must work in an image without zone files

	"github.com/robfig/cron/v3"
)

const day = 24 * time.Hour

var leadingDays = regexp.MustCompile(`^(\d+(?:\.\d+)?)d`)

// ParseDuration is [time.ParseDuration] with the unit d, for 24 hours, and without negative lengths.
func ParseDuration(text string) (time.Duration, error) {
	// Sums of such lengths still fit a time.Duration.
	const maxDays = 36500
	var days float64
	if m := leadingDays.FindStringSubmatch(text); m != nil {
		days, _ = strconv.ParseFloat(m[1], 64) // an overflow is +Inf, which the limit refuses
		if text = text[len(m[0]):]; text == "" {
			text = "0"
		}
	}
	rest, err := time.ParseDuration(text)
	switch {
	case err != nil:
		return 0, errors.New("must be a duration with its unit, such as 90s, 15m, 24h or 7d")
	case rest < 0:
		return 0, errors.New("must not be negative")
	case days+rest.Hours()/24 > maxDays:
		return 0, fmt.Errorf("must be at most %dd", maxDays)
	}
	return time.Duration(days*float64(day)) + rest, nil
}

// ParseTime reads an RFC 3339 time, or a date, which stands for its start in UTC.
func ParseTime(text string) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil {
			return t.UTC(), nil
		}
	}
	return time.Time{}, errors.New("must be a time such as 2026-01-02T15:04:05Z, or a date such as 2026-01-02")
}

func parseSchedule(spec string) (cron.Schedule, error) {
	const example = `write minute, hour, day, month and weekday, such as "*/15 * * * *", or "@every 15m"`
	fields := strings.Fields(spec)
	zone := "CRON_TZ=UTC" // the library's default is the machine's zone
	if len(fields) > 0 && (strings.HasPrefix(fields[0], "CRON_TZ=") || strings.HasPrefix(fields[0], "TZ=")) {
		zone, fields = fields[0], fields[1:]
	}
	if len(fields) == 0 { // the library panics on a zone alone
		return nil, errors.New("names no times; " + example)
	}
	if len(fields) == 2 && fields[0] == "@every" {
		// The library knows no days, and silently makes a second of anything shorter.
		every, err := ParseDuration(fields[1])
		if err != nil || every < time.Second {
			return nil, errors.New("@every takes a duration of at least 1s, such as 15m or 1d")
		}
		return cron.Every(every), nil
	}
	schedule, err := cron.ParseStandard(zone + " " + strings.Join(fields, " "))
	if err != nil {
		return nil, fmt.Errorf("is not a cron line (%s); %s", quotedValue.ReplaceAllString(err.Error(), " …"), example)
	}
	// The library looks five years ahead, so any start with a leap day in reach will do.
	if schedule.Next(time.Unix(0, 0)).IsZero() {
		return nil, errors.New("never comes due; check the day and the month")
	}
	return schedule, nil
}

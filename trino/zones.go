package trino

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"logpond/tables"
)

const zonedTime = "timestamp with time zone"

// withTimesInUTC starts a query anew so that its times come in UTC, if it has any.
// Trino sends a named zone with no offset, which leaves the repeated autumn hour in doubt.
func (r *running) withTimesInUTC(ctx context.Context, zone string) (*running, error) {
	if !slices.ContainsFunc(r.columns, column.isZonedTime) {
		return r, nil
	}
	r.cancel()
	var names, selected []string
	for i, c := range r.columns {
		name := fmt.Sprint("c", i)
		if names = append(names, name); c.isZonedTime() {
			name += " AT TIME ZONE 'UTC'"
		}
		selected = append(selected, name)
	}
	wrapped := fmt.Sprintf("SELECT %s FROM (\n%s\n) result (%s)", strings.Join(selected, ", "), r.text, strings.Join(names, ", "))
	// Without the property, Trino drops the ORDER BY of a subquery.
	again, err := r.client.start(ctx, wrapped, session{zone, "skip_redundant_sort=false"})
	if isRefusal(err) { // such as for WITH FUNCTION, which a subquery cannot have
		return r.client.start(ctx, r.text, session{zone: zone})
	} else if err == nil {
		again.columns = r.columns
	}
	return again, err
}

func (c column) isZonedTime() bool { return c.TypeSignature.RawType == zonedTime }

// zones reads times that end in the name of their zone.
type zones map[string]*time.Location

func (z zones) withOffset(text string) (_ string, err error) {
	cut := strings.LastIndexByte(text, ' ')
	clock, name := strings.TrimPrefix(text[:max(cut, 0)], "+"), text[cut+1:]
	if name == "UTC" {
		return clock + "+00", nil
	} else if strings.ContainsAny(name, ":") {
		return clock + name, nil
	}
	if z[name] == nil {
		if z[name], err = tables.LoadZone(name); err != nil {
			return "", err
		}
	}
	t, err := time.ParseInLocation(time.DateTime, clock, z[name])
	if err != nil {
		return "", err
	}
	// When clocks go back, Trino's text fits two instants.
	_, offset := t.Zone()
	for _, near := range []time.Duration{-3 * time.Hour, 3 * time.Hour} {
		_, otherOffset := t.Add(near).Zone()
		if other := t.Add(time.Duration(offset-otherOffset) * time.Second); !other.Equal(t) && other.Format(time.DateTime) == t.Format(time.DateTime) {
			return "", fmt.Errorf("%s came twice, and Trino does not say which it means: select such times AT TIME ZONE 'UTC'", text)
		}
	}
	return t.UTC().Format(time.RFC3339Nano), nil
}

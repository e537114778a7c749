package collector

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"logpond/catalog"
	"logpond/tables"
)

// checkHorizon refuses rows that retention would delete at once. They are more
// often a wrong year or zone than logs that are meant to vanish.
func checkHorizon(b *tables.Batch, horizon time.Time) error {
	if horizon.IsZero() {
		return nil
	}
	row := slices.IndexFunc(b.Times, func(micros int64) bool { return micros < horizon.UnixMicro() })
	if row < 0 {
		return nil
	}
	return fmt.Errorf("%s has a record of %s, at byte %d, which the table's retention would delete at once.\nLeave that log out, lengthen the retention with 'logpond alter', or add --force",
		b.Bytes(b.File.At(row)), time.UnixMicro(b.Times[row]).UTC().Format(time.RFC3339), b.Offsets[row])
}

func (d *draft) erasedTo(s *catalog.Source) int64 { return d.base.ErasedTo(s) }

// checkReplaceable refuses to read again what was deleted.
func (f *fileLoad) checkReplaceable(gone []*catalog.Source) error {
	if !f.Force && slices.ContainsFunc(gone, func(s *catalog.Source) bool { return f.outlet.erasedTo(s) > 0 }) {
		return inputError{errors.New("some of its rows were deleted or have expired, and --replace would bring them back; add --force if that is wanted")}
	}
	return nil
}

// vouchesFor reports whether a source's marks, up to where a shorter file ends,
// show more than a banner in common. Rows that were erased cannot be compared.
func vouchesFor(s *catalog.Source, e copyEnding, table *tables.Table) bool {
	agreed := int64(0)
	for _, mark := range s.Marks {
		if mark.At <= e.wholeEnd {
			agreed = mark.At
		}
	}
	for row := 1; row < e.rows.Len() && e.rows.Offsets[row] <= agreed; row++ {
		if !table.MayLackTime() && e.rows.Error.At(row-1).IsNull() {
			return true
		}
	}
	return agreed > firstLineLimit
}

package collector

import (
	"context"

	"logpond/catalog"
	"logpond/tables"
)

// outlet is where a load's text goes, and what it may ask about the table there.
type outlet interface {
	// recall puts in the ledger the retired sources with a first line, at least those of one host.
	recall(ctx context.Context, host, firstLine string) error
	// erasedTo is the offset before which the table may lack rows of a source on purpose.
	erasedTo(*catalog.Source) int64
	// holder returns the source among some whose rows in the table include the
	// ending's records, at the same offsets. Marks cannot tell: none stands where a
	// copy happens to end. It is undecided if the table has no rows of that part.
	holder(context.Context, []*catalog.Source, copyEnding) (holder *catalog.Source, decided bool, err error)

	// cut takes out a source's rows from an offset on.
	cut(ctx context.Context, s *catalog.Source, from int64) error
	// take waits for a batch to fill with text. Each must be submitted.
	take() *tables.Batch
	submit(b *tables.Batch, chunk tables.Chunk, origin tables.Origin, lastTime *int64) error
	// isFull reports whether a commit must come before much more text.
	isFull() bool
}

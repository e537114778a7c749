package collector

import (
	"context"
	"encoding/json"

	"logpond/catalog"
	"logpond/tables"
)

func editionOf(table *tables.Table) string {
	encoded, _ := json.Marshal(table.Definition) // the catalog stores it so
	return hash(encoded)
}

// Look answers a sender from a job's snapshot.
func Look(ctx context.Context, job Job, l Lookup) (found Positions, err error) {
	found = Positions{Definition: job.Table.Definition, Edition: editionOf(job.Table)}
	if job.Base == nil {
		return found, nil
	}
	consider := func(s catalog.Source) {
		if l.Machine != "" && s.Machine == l.Machine || l.Host != "" && s.Host == l.Host {
			s.Erased = job.Base.ErasedTo(&s)
			found.Sources = append(found.Sources, s)
		}
	}
	if found.HasRetired = job.Base.HasRetired(); l.Retired == nil {
		for _, s := range job.Base.Sources {
			consider(s)
		}
		return found, nil
	}
	retired, err := job.Catalog.Retired(ctx, job.Base, *l.Retired)
	for _, s := range retired {
		consider(s)
	}
	return found, err
}

// FindHolder answers a sender from the rows of a job's snapshot.
func FindHolder(ctx context.Context, job Job, q CopyQuestion) (answer CopyAnswer, err error) {
	if q.Edition != editionOf(job.Table) {
		return answer, ErrOutdated
	}
	zone, err := newSenderZones(q.Zone, job.Table).of(q.Origin)
	if err != nil || len(q.Text) > chunkBytes || q.Start < 0 {
		return answer, ErrMalformed
	}
	l, err := newLoad(ctx, job, new(Report))
	if err != nil {
		return answer, err
	}
	defer l.draft.discard(ctx)
	if err := l.draft.recall(ctx, "", q.FirstLine); err != nil {
		return answer, err
	}
	sources := make([]*catalog.Source, len(q.Sources))
	for i, id := range q.Sources {
		if sources[i] = l.ledger.source(id); sources[i] == nil {
			return answer, ErrOutdated
		}
	}
	holder, decided, err := l.draft.holder(ctx, sources, parseEnding(q.Text, q.Start, job.Table, q.Origin.unpack(zone)))
	if answer.Decided = decided; holder != nil {
		answer.Holder = holder.ID
	}
	return answer, err
}

package collector

import (
	"context"

	"logpond/catalog"
	"logpond/collector/input"
)

// Live is what a follower knows of a file beyond its content.
type Live struct {
	Host     string // empty leaves it to the lines, then to the machine
	Timezone string // overrides the table's
	Ending   Ending
	// Source is the ID from the last Outcome. It is checked, and spares a search.
	Source string
	// OnlyIfKnown passes over the file unless it continues a source.
	OnlyIfKnown bool
	// Base is the source that an input.Excerpt continues, as it was when the excerpt was begun.
	Base *catalog.Source
}

// ExcerptStart returns the source that a file continues, if any, and the offset
// from which a copy of the file's text is enough to load the rest of it later.
func ExcerptStart(content *input.Content, host string, sources map[string]catalog.Source) (*catalog.Source, int64, error) {
	firstLine := FirstLine(content)
	var candidates []*catalog.Source
	for _, s := range sources {
		if s.Host == host && s.FirstLine == firstLine {
			candidates = append(candidates, &s)
		}
	}
	e, err := compare(content, candidates, 0)
	if err != nil || len(e.extended) == 0 {
		return nil, 0, err
	}
	base := e.extended[len(e.extended)-1]
	return base, max(0, base.Open-markWindow), nil
}

func (f *fileLoad) follow(ctx context.Context) error {
	if f.content.Start() > 0 {
		f.firstLine = f.live.Base.FirstLine
		return f.identifyAndLoad(ctx, f.live.Base.Open)
	}
	if s := f.ledger.source(f.live.Source); s != nil && s.FirstLine == f.firstLine && !f.isOtherHost(s) && !f.content.IsCompressed() {
		if e, err := compare(f.content, []*catalog.Source{s}, s.Offset); err == nil && len(e.extended) > 0 {
			return f.resume(ctx, s)
		}
	}
	return f.identifyAndLoad(ctx, 0)
}

// followUnknown deals with a followed file that continues none of its host's
// sources, or a longer one of another host's, unless it is simply to be read from its start.
func (f *fileLoad) followUnknown(ctx context.Context, otherHost *catalog.Source) (handled bool, err error) {
	switch base := f.live.Base; {
	case otherHost != nil: // the host's name has changed, and what is stored keeps the old one
		return true, f.fork(ctx, otherHost, otherHost.Offset, otherHost.LastTime)
	case f.content.Start() > 0: // its source was replaced meanwhile
		if err := f.makeTable(ctx, false); err != nil {
			return true, err
		}
		return true, f.fork(ctx, base, base.Open, base.LastTime)
	}
	return f.live.OnlyIfKnown, nil
}

// isEarlierGeneration reports whether a longer source is what a followed path
// held before, and not something that the file is a copy of. Lines with no
// time, such as heartbeats, can be the same in both.
func (f *fileLoad) isEarlierGeneration(s *catalog.Source) bool {
	return f.live != nil && !f.input.IsExcerpt() && f.Table.MayLackTime() && s.Machine == f.Machine && s.Paths[0] == f.origin.File &&
		input.BeforeRotation(f.origin.File) == f.origin.File
}

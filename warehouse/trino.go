package warehouse

import "logpond/trino"

// Trino returns an engine that queries the tables on a Trino cluster. It connects with the first query.
func (w *Warehouse) Trino(o trino.Options) (*trino.Engine, error) {
	return trino.New(w.catalog, w.store, w.engine, o)
}

// Text is the statement as it was written.
func (s Statement) Text() string { return s.text }

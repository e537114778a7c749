package warehouse

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"logpond/catalog"
	"logpond/collector/input"
	"logpond/store/locate"
	"logpond/tables/hive"
)

var (
	flagSyntax = regexp.MustCompile(`\s--[a-z]`)
	urlSyntax  = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+]*://[^/]*`)
)

// locationOf reads a path that is not LOCAL. As in Hive, an absolute one is on the warehouse's own file system.
func (w *Warehouse) locationOf(path hive.Path) (string, error) {
	if err := locate.CheckQuotable(path.Text); err != nil {
		return "", path.At.Errorf("%w", err)
	}
	switch scheme := locate.Scheme(path.Text); {
	case scheme == "" && strings.HasPrefix(path.Text, "/"):
		return urlSyntax.FindString(w.Location()) + path.Text, nil
	case scheme == "":
		return filepath.Abs(path.Text)
	case !slices.Contains([]string{"file", "hdfs", "s3"}, scheme):
		return "", path.At.Errorf("a LOCATION or INPATH on %s:// is not supported: logs are read from local disk, hdfs:// and s3://", scheme)
	case urlSyntax.MatchString(path.Text):
		return path.Text, nil
	case scheme == "file":
		return path.Text[len("file:"):], nil
	}
	return "hdfs://" + path.Text[len("hdfs:"):], nil // Hadoop lets a URL with no host have one slash
}

// locationToKeep is locationOf for the catalog, which every reader of the table can see.
func (w *Warehouse) locationToKeep(path hive.Path) (string, error) {
	location, err := w.locationOf(path)
	if err == nil && locate.HasPassword(path.Text) {
		return "", path.At.Errorf("a LOCATION is kept in the catalog, so it takes no password")
	}
	return location, err
}

// loadData loads the statement's path, or else the table's LOCATION.
func (w *Warehouse) loadData(ctx context.Context, s *hive.Statement, o *Outcome) error {
	snapshot, err := w.Table(ctx, o.Table)
	if err != nil {
		return err
	}
	names := partitionNamesOf(snapshot.Definition)
	spec, err := names.readClause(s.Partition)
	if err != nil {
		return err
	}
	if s.Overwrite && len(spec.within(snapshot)) > 0 {
		return s.At.Errorf("OVERWRITE is not supported where there are rows: DROP TABLE starts afresh, and logpond ingest --replace swaps a file's rows")
	}
	path := s.Path.Text
	switch declared := snapshot.Definition.Hive; {
	case path == "" && (declared == nil || declared.Location == ""):
		o.note("Table %s has no LOCATION to read, and its partitions need no repair.", o.Table)
		return nil
	case path == "":
		path = declared.Location
	case !s.Local:
		if path, err = w.locationOf(s.Path); err != nil {
			return err
		}
	}
	finder := w.finder()
	defer finder.Close()
	inputs, err := inputsByPartition(ctx, &finder, snapshot, path, spec, o)
	if err != nil {
		return err
	}
	for _, spec := range slices.SortedFunc(maps.Keys(inputs), func(a, b partitionSpec) int { return slices.Compare(a[:], b[:]) }) {
		if err := w.loadPartition(ctx, inputs[spec], names, spec, s.Partition != nil, o); err != nil {
			return err
		}
	}
	return nil
}

// inputsByPartition finds the files, and for each the partition that the clause and its folders name.
func inputsByPartition(ctx context.Context, finder *input.Finder, snapshot *catalog.Snapshot, path string, clause partitionSpec, o *Outcome) (map[partitionSpec][]input.Input, error) {
	finder.Add(ctx, path)
	if err := errors.Join(finder.Problems...); err != nil {
		return nil, err
	}
	var names partitionNames
	if declared := snapshot.Definition.Hive; declared != nil && len(declared.Partitions) > 0 {
		names = partitionNamesOf(snapshot.Definition)
	}
	found := map[partitionSpec][]input.Input{}
	inputs := slices.DeleteFunc(slices.Clone(finder.Inputs), func(in input.Input) bool { return isHiddenFromHive(in.Name, path) })
	if hidden := len(finder.Inputs) - len(inputs); hidden > 0 {
		o.note("As in Hive, names that begin with _ are passed over: %d of %d files.", hidden, len(finder.Inputs))
	}
	for _, in := range inputs {
		spec, err := names.readFolders(in.Path, clause)
		if err != nil {
			return nil, err
		}
		found[spec] = append(found[spec], in)
	}
	return found, nil
}

// isHiddenFromHive reports whether a file is a job's own, as under _temporary, and the path given does not ask for it.
func isHiddenFromHive(name, given string) bool {
	asked := strings.Split(given, "/")
	return slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool {
		return strings.HasPrefix(part, "_") && !strings.Contains(part, "=") && !slices.Contains(asked, part)
	})
}

func (w *Warehouse) loadPartition(ctx context.Context, inputs []input.Input, names partitionNames, spec partitionSpec, hasClause bool, o *Outcome) error {
	if spec[datePlace] == "" && spec[hourPlace] != "" {
		return fmt.Errorf("the partition for %s has an hour but no date", inputs[0].Name)
	}
	result, err := w.Ingest(ctx, IngestRequest{Table: o.Table, found: inputs, Host: spec[hostPlace], Time: spec.start()})
	if err == nil && (len(result.Problems) == 0 || result.Loaded+result.Unchanged > 0) || result.Rows > 0 {
		o.Loads = append(o.Loads, Load{result, spec[datePlace] != "", names.ofHost()})
	}
	if result.Interrupted {
		return context.Canceled
	}
	if err := errors.Join(append(result.Problems, err)...); err != nil && flagSyntax.MatchString(err.Error()) {
		return fmt.Errorf("%w\nThe flags are those of logpond ingest %s", err, o.Table)
	} else if err != nil {
		return err
	}
	first, last := specOf(time.UnixMicro(result.MinTime), spec[hostPlace]), specOf(time.UnixMicro(result.MaxTime), spec[hostPlace])
	if result.Rows > 0 && (!spec.covers(first) || !spec.covers(last)) {
		o.note("Rows are filed by their own times, in UTC: these are in %s, and the partition given was %s.",
			strings.Join(slices.Compact([]string{names.spell(first), names.spell(last)}), " to "), names.spell(spec))
	}
	if result.Unchanged == 0 {
		return nil
	}
	snapshot, err := w.Table(ctx, o.Table)
	if err == nil && hasClause && !result.Table.HasTime() && len(spec.within(snapshot)) == 0 && len(snapshot.Files) > 0 {
		return fmt.Errorf("nothing went into %s: %s is empty, or its lines are in another partition already, and no line is loaded twice", names.spell(spec), inputs[0].Name)
	}
	o.note("No line is loaded twice: earlier rows stay in their partitions.")
	return err
}

package warehouse

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"time"
	"unicode/utf8"

	"logpond/catalog"
	"logpond/collector"
	"logpond/collector/input"
	"logpond/tables"
)

const (
	// mostRedos is far above the writers that could each win once against one load.
	mostRedos = 200
	// A stream cannot be read again and may never end, so it commits as it goes.
	streamCommitEvery = 10 * time.Second
)

// IngestRequest says which logs to load into a table.
type IngestRequest struct {
	Table string
	// Paths are files, folders, globs and URLs. "-" is Stdin.
	Paths []string
	Stdin io.Reader
	found []input.Input // besides the Paths

	// Definition must agree with the table's, if that exists. Configured gives
	// way to the table's, with a warning. Either may be partial or empty.
	Definition, Configured tables.Definition

	Host     string
	HostFrom string    // a regex whose first group takes the host from each path
	Year     int       // for times that have none
	Time     time.Time // if set, the time of rows that have none

	Replace     bool
	Force       bool
	CommitEvery time.Duration
	// Progress, if set, is told how many stored bytes are done. The total is 0 if unknown.
	Progress func(done, total int64)
}

// IngestResult is what an Ingest did, and how it read the logs.
type IngestResult struct {
	collector.Report
	Fitted     bool   // the first lines gave the table its format, or Hive's table its time
	Zone       string // of times that have none; empty for the machine's
	FromStream bool
	Machine    string // set if it stands in as the host
}

// Ingest loads what is new in the logs. The result counts what was committed,
// also after an error. If ctx ends, what was read until then is committed.
func (w *Warehouse) Ingest(ctx context.Context, request IngestRequest) (IngestResult, error) {
	var result IngestResult
	finder := w.finder()
	defer finder.Close()
	job, err := w.newJob(ctx, request, &finder)
	if err != nil {
		return result, err
	}
	result.FromStream = job.Inputs[0].IsStream()
	for attempt := 0; ; attempt++ {
		if err := w.define(ctx, &job, request, attempt == 0); err != nil {
			return result, err
		}
		if result.Zone = job.Zone(); !request.Force {
			job.Horizon = w.horizon(job.Table.Definition.Upkeep)
		}
		result.Report = collector.Report{Tally: result.Tally, Table: job.Table, Problems: slices.Clone(finder.Problems)}
		err := collector.Load(ctx, job, &result.Report)
		result.Fitted = result.Fitted || result.Table != job.Table
		if request.Host == "" && request.HostFrom == "" && !result.Table.HasHost() {
			result.Machine = job.Machine
		}
		if err == nil && len(result.Problems) == 0 && !result.Table.Definition.HasPattern() {
			return result, fmt.Errorf("there is no table %s yet, and no line to tell its format by: give --format or --regex", job.Name)
		}
		if errors.Is(err, catalog.ErrStalled) && job.Replace {
			return result, fmt.Errorf("%w; replace fewer files at a time", err)
		}
		if !errors.Is(err, catalog.ErrConflict) || result.FromStream || attempt == mostRedos || ctx.Err() != nil {
			return result, err
		}
	}
}

// newJob checks a request and finds its inputs.
func (w *Warehouse) newJob(ctx context.Context, request IngestRequest, finder *input.Finder) (job collector.Job, err error) {
	job = collector.Job{
		Store: w.store, Catalog: w.catalog, Timezone: request.Definition.Timezone, Year: request.Year, Time: request.Time,
		Replace: request.Replace, Force: request.Force, CommitEvery: request.CommitEvery,
	}
	if job.Name, err = tables.CleanName(request.Table); err != nil {
		return job, err
	}
	if job.Machine, err = os.Hostname(); err != nil {
		return job, err
	}
	if request.CommitEvery < 0 {
		return job, errors.New("--commit-every is negative")
	}
	if request.Year < 0 || request.Year > 9999 {
		return job, fmt.Errorf("--year %d is not a year", request.Year)
	}
	if job.Inputs, err = findInputs(ctx, request, finder); err != nil {
		return job, err
	}
	if job.Inputs[0].IsStream() && job.CommitEvery == 0 {
		job.CommitEvery = streamCommitEvery
	}
	if request.Progress != nil {
		var total int64
		for _, in := range job.Inputs {
			total += in.Size
		}
		job.Progress = func(done int64) { request.Progress(done, total) }
	}
	job.Hosts, err = hostsOf(job.Inputs, request)
	return job, err
}

func (w *Warehouse) finder() input.Finder {
	return input.Finder{Skip: []string{w.Location()}, Stores: w.stores}
}

func findInputs(ctx context.Context, request IngestRequest, finder *input.Finder) ([]input.Input, error) {
	for _, path := range request.Paths {
		if path == "-" {
			finder.Inputs = append(finder.Inputs, input.Stream("stdin", request.Stdin))
		} else {
			finder.Add(ctx, path)
		}
	}
	inputs := slices.Concat(request.found, finder.Inputs)
	switch hasStream := slices.ContainsFunc(inputs, input.Input.IsStream); {
	case len(inputs) == 0 && len(finder.Problems) == 0:
		return nil, errors.New("no logs were named")
	case len(inputs) == 0:
		return nil, errors.Join(finder.Problems...)
	case hasStream && request.Replace:
		return nil, errors.New("--replace needs files: what a pipe gave before cannot be recognised")
	case hasStream && slices.ContainsFunc(inputs, func(in input.Input) bool { return !in.IsStream() }):
		return nil, errors.New("load pipes and files in separate runs: a pipe cannot be read again if the files must be")
	}
	return inputs, nil
}

func hostsOf(inputs []input.Input, request IngestRequest) ([]string, error) {
	hosts := slices.Repeat([]string{request.Host}, len(inputs))
	pattern, err := HostPattern(request.Host, request.HostFrom)
	if pattern == nil {
		return hosts, err
	}
	for i, in := range inputs {
		if hosts[i] = collector.HostIn(pattern, in); hosts[i] == "" {
			return nil, fmt.Errorf("--host-from '%s' finds no host in %s", request.HostFrom, in.Name)
		}
	}
	return hosts, nil
}

// HostPattern checks the two ways to name a host, and compiles the second if it is given.
func HostPattern(host, hostFrom string) (*regexp.Regexp, error) {
	if !utf8.ValidString(host) {
		return nil, fmt.Errorf("the host %q is not valid UTF-8", host)
	}
	if hostFrom == "" {
		return nil, nil
	}
	switch pattern, err := regexp.Compile(hostFrom); {
	case host != "":
		return nil, errors.New("give host or host-from, not both")
	case err != nil:
		return nil, fmt.Errorf("host-from: %w", err)
	case pattern.NumSubexp() == 0:
		return nil, errors.New("host-from needs a group around the host, as in 'logs/([^/]+)/'")
	default:
		return pattern, nil
	}
}

package trino

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"logpond/catalog"
)

// locationForTrino spells a store's location, which names its cluster and has no user or password.
func locationForTrino(location, override string) (string, error) {
	if override != "" {
		if !overrideSyntax.MatchString(override) {
			return "", errors.New("trino.location must be a URL with no password, such as hdfs://namenode:8020/logs or file:///mnt/logs")
		}
		location = override
	} else if path.IsAbs(location) {
		location = "file://" + location
	}
	return strings.TrimSuffix(location, "/"), nil
}

var overrideSyntax = regexp.MustCompile(`^\w+://(?:[^/:@]*@)?[^/@]*(?:/|$)`)

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

// defaultSchema differs between warehouses, so that they can have tables of the same name.
func defaultSchema(location string) string {
	hash := sha256.Sum256([]byte(location))
	return fmt.Sprintf("logpond_%.30s_%x", notInName.ReplaceAllString(strings.ToLower(path.Base(location)), "_"), hash[:4])
}

func literal(text string) string    { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }
func identifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func (e *Engine) schemaName() string {
	return identifier(e.client.catalog) + "." + identifier(e.client.schema)
}

func (e *Engine) locationOf(table string) string { return e.location + "/" + table }

// procedure spells a call of one of the connector's procedures on a table.
func (e *Engine) procedure(name, table, more string) string {
	return fmt.Sprintf("CALL %s.system.%s(schema_name => %s, table_name => %s%s)", identifier(e.client.catalog), name, literal(e.client.schema), literal(table), more)
}

// ensureRegistered makes a table's name in Trino stand for its newest snapshot. It leaves
// the end of the check to checks, so that the query can run meanwhile. The check is
// ahead of the query in Trino's queue, where it might otherwise wait for it for ever.
func (e *Engine) ensureRegistered(ctx context.Context, table *catalog.Snapshot, checks *errgroup.Group) error {
	// A long log may be why, so this is no reason to give up.
	slow := time.AfterFunc(e.client.patience.store, func() {
		e.warn(fmt.Errorf("still waiting for Trino to open table %s: a worker may have died, or the store is away%s", table.Table, e.storeHint()))
	})
	sample, err := e.askForFile(ctx, table.Table)
	if isRefusal(err, "TABLE_NOT_FOUND", "SCHEMA_NOT_FOUND", "CATALOG_NOT_FOUND") {
		slow.Stop()
		if err := e.register(ctx, table.Table); err != nil {
			return err
		}
		slow.Reset(e.client.patience.store)
		sample, err = e.askForFile(ctx, table.Table)
	}
	if err != nil {
		slow.Stop()
		return e.unreadable(table.Table, err)
	}
	checks.Go(func() error {
		defer slow.Stop()
		files, err := sample.texts(ctx)
		if err != nil {
			return e.unreadable(table.Table, err)
		}
		return e.checkIdentity(ctx, table, files)
	})
	return nil
}

// askForFile starts a query for the path of any one of a table's files.
func (e *Engine) askForFile(ctx context.Context, table string) (*running, error) {
	// Trino adds new markers to what it remembers, which is wrong for a warehouse that was deleted and
	// made again, or restored. A refusal is for a table that is not registered, or a user who may only read.
	if _, err := e.client.texts(ctx, e.procedure("flush_metadata_cache", table, "")); err != nil && !isRefusal(err) {
		return nil, err
	}
	return e.client.start(ctx, `SELECT "$path" FROM `+e.schemaName()+"."+identifier(table)+" LIMIT 1", session{zone: "UTC"})
}

func (e *Engine) unreadable(table string, err error) error {
	if isRefusal(err) && !isRefusal(err, "PERMISSION_DENIED", "NO_NODES_AVAILABLE") {
		return fmt.Errorf("table %s: %w%s", table, err, e.storeHint())
	}
	return err
}

// checkIdentity looks in the warehouse for the file that Trino named, if it named
// one. The location alone would not do: the same path on another machine, or the
// same bucket at another endpoint, is another warehouse.
func (e *Engine) checkIdentity(ctx context.Context, table *catalog.Snapshot, files []string) error {
	name, folder := e.client.catalog+"."+e.client.schema+"."+table.Table, e.locationOf(table.Table)
	elsewhere := fmt.Errorf("in Trino, %s is not this warehouse's table: %s is another folder there, or the name is registered to one; set trino.location to the warehouse's URL for Trino, or trino.schema to another schema", name, folder)
	if len(files) == 0 {
		if later, err := e.tables.Outline(ctx, table.Table); err != nil || !hasRows(table) || !hasRows(later) {
			return err
		}
		return elsewhere
	}
	inFolder, found := strings.CutPrefix(files[0], folder+"/")
	if !found {
		return fmt.Errorf("in Trino, %s is not this warehouse's table: it reads %s, which is not in %s; set trino.schema to another schema, or trino.location if these are the same folder", name, files[0], folder)
	}
	file, err := e.files.Open(ctx, table.Table+"/"+inFolder)
	if errors.Is(err, fs.ErrNotExist) {
		return elsewhere
	} else if err != nil {
		return err
	}
	return file.Close()
}

func hasRows(table *catalog.Snapshot) bool {
	if !table.Definition.IsResult() {
		return table.FileCount() > 0
	}
	files, _ := table.FilesWhere(func(*catalog.File) bool { return true }) // a damaged list is no evidence
	return slices.ContainsFunc(files, func(f *catalog.File) bool { return f.Stats.Rows > 0 })
}

func (e *Engine) register(ctx context.Context, table string) error {
	createSchema := "CREATE SCHEMA IF NOT EXISTS " + e.schemaName()
	call := e.procedure("register_table", table, ", table_location => "+literal(e.locationOf(table)))
	// The schema may be there for a user who may not make one, so the call is tried anyway.
	_, schemaErr := e.client.texts(ctx, createSchema)
	if schemaErr != nil && !isRefusal(schemaErr) {
		return schemaErr
	}
	limited, cancel := context.WithTimeoutCause(ctx, e.client.patience.store,
		fmt.Errorf("cannot register table %s: Trino has not read its folder in %v%s", table, e.client.patience.store, e.storeHint()))
	defer cancel()
	_, err := e.client.texts(limited, call)
	if !isRefusal(err) {
		return err
	}
	if registered, _ := e.registered(ctx); slices.Contains(registered, table) { // by another process, meanwhile
		return nil
	}
	if isRefusal(err, "SCHEMA_NOT_FOUND") && schemaErr != nil {
		err = schemaErr
	}
	hint := e.storeHint()
	switch {
	case strings.Contains(err.Error(), "procedure is disabled"):
		hint = "\nSet delta.register-table-procedure.enabled=true in the properties of Trino's catalog " + e.client.catalog
	case isRefusal(err, "PERMISSION_DENIED"):
		hint = fmt.Sprintf("\nSet trino.user to a user who may, or have one run this once:\n%s;\n%s;", createSchema, call)
	case isRefusal(err, "CATALOG_NOT_FOUND", "PROCEDURE_NOT_FOUND") || isRefusal(schemaErr, "CATALOG_NOT_FOUND"):
		catalogs, _ := e.client.texts(ctx, "SHOW CATALOGS")
		return fmt.Errorf("the Trino at %s has no Delta Lake catalog named %s: set trino.catalog; its catalogs are: %s", e.client.base, e.client.catalog, strings.Join(catalogs, ", "))
	}
	return fmt.Errorf("cannot register table %s: %w%s", table, err, hint)
}

func (e *Engine) storeHint() string {
	return "\nEvery Trino node must be able to read " + e.location + ": check the catalog's properties and the files' permissions, or set trino.location if Trino knows the warehouse by another name"
}

// registered takes a schema that is missing or hidden for an empty one.
func (e *Engine) registered(ctx context.Context) ([]string, error) {
	names, err := e.client.texts(ctx, "SHOW TABLES FROM "+e.schemaName())
	if isRefusal(err) {
		return nil, nil
	}
	return names, err
}

// registerAll makes the schema's list of tables the warehouse's, as far as the user may.
// It unregisters, which deletes nothing, only the warehouse's own dropped tables.
func (e *Engine) registerAll(ctx context.Context, existing []string) error {
	registered, err := e.registered(ctx)
	if err != nil {
		return err
	}
	for _, table := range existing {
		if slices.Contains(registered, table) {
			continue
		}
		if err := e.register(ctx, table); isRefusal(err, "PERMISSION_DENIED") {
			e.warn(err)
		} else if err != nil {
			return err
		}
	}
	for _, table := range registered {
		if !slices.Contains(existing, table) && e.isDropped(ctx, table) {
			if _, err := e.client.texts(ctx, e.procedure("unregister_table", table, "")); err != nil {
				e.warn(fmt.Errorf("table %s was dropped, and stays registered: %w", table, err))
			}
		}
	}
	return nil
}

// isDropped reports whether a registered name is that of the warehouse's folder, and that holds no table any more.
func (e *Engine) isDropped(ctx context.Context, table string) bool {
	created, _ := e.client.texts(ctx, "SHOW CREATE TABLE "+e.schemaName()+"."+identifier(table))
	_, properties, _ := strings.Cut(strings.Join(created, ""), "\nWITH (")
	if !strings.Contains(properties, " location = "+literal(e.locationOf(table))) {
		return false
	}
	_, err := e.tables.Outline(ctx, table)
	return errors.Is(err, catalog.ErrNoTable)
}

// Package input finds log files, on local disk or in a remote store, and reads
// them as plain text whatever they are compressed with.
package input

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"logpond/store"
	"logpond/store/locate"
)

// Input is a file, or a stream that can be read only once.
type Input struct {
	Name    string // as the user would write it
	Path    string // absolute, or a URL
	Size    int64  // as stored; 0 for a stream
	ModTime time.Time
	// ByRotation is set if only the name from before its rotation matches a pattern.
	ByRotation bool

	open       func(ctx context.Context) (store.File, error)
	excerpt    *Excerpt
	openStream func() (io.ReadCloser, error)
}

// Stream returns an Input that reads r.
func Stream(name string, r io.Reader) Input {
	return Input{Name: name, Path: name, openStream: func() (io.ReadCloser, error) { return io.NopCloser(r), nil }}
}

// IsExcerpt reports whether the input is a copy of part of the file at Path.
func (in Input) IsExcerpt() bool { return in.excerpt != nil }

// IsStream reports whether the input can be read only once.
func (in Input) IsStream() bool { return in.openStream != nil }

// ErrNoFiles is the problem of a path that names nothing to read.
var ErrNoFiles = errors.New("no such file, or no files there")

// Finder turns paths, folders and globs into inputs, each once.
type Finder struct {
	// Skip has the locations of folders to leave out, such as the warehouse.
	Skip   []string
	Stores locate.Settings

	Inputs   []Input
	Problems []error // what could not be found or listed

	stores      map[string]store.Store // by root
	unreachable map[string]bool        // roots, each of which costs one wait and one problem
	seen        map[string]bool
	workingDir  string
}

var urlRoot = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+]*://[^/]*`)

// Add finds the files that a path, folder, glob or URL names. Folders are read
// with their subfolders, less the entries whose names start with a dot.
func (f *Finder) Add(ctx context.Context, arg string) {
	if err := locate.CheckQuotable(arg); err != nil {
		f.Problems = append(f.Problems, err)
		return
	}
	root := urlRoot.FindString(arg)
	rest := arg[len(root):]
	if strings.EqualFold(root, "file://") {
		root = ""
	}
	if root == "" && f.addPipe(rest) {
		return
	}
	if f.unreachable[root] {
		return
	}
	w := walk{Finder: f, root: root}
	var err error
	if w.store, err = f.open(ctx, root); err != nil {
		f.unreachable[root] = true
		f.Problems = append(f.Problems, err)
		return
	}
	problems := len(f.Problems)
	// A name that exists is meant as it stands, even if it looks like a glob.
	if err = w.visit(ctx, rest); errors.Is(err, fs.ErrNotExist) && strings.ContainsAny(rest, "*?[{") {
		folder, pattern := doublestar.SplitPattern(rest)
		if err = nil; !doublestar.ValidatePattern(pattern) {
			err = errors.New("not a file, and not a valid glob")
		} else {
			w.glob(ctx, folder, strings.Split(pattern, "/"))
		}
	}
	if errors.Is(err, fs.ErrNotExist) || err == nil && w.found == 0 && len(f.Problems) == problems {
		err = ErrNoFiles
	}
	w.report(rest, err)
}

// AddLive is Add for a local path or glob that is being followed. It is no
// problem if nothing is there yet, and rotated names count too.
func (f *Finder) AddLive(ctx context.Context, pattern string) {
	s, err := f.open(ctx, "")
	w := walk{Finder: f, store: s, rotated: true}
	if w.report(pattern, err); err != nil {
		return
	}
	folder, rest := doublestar.SplitPattern(filepath.Clean(pattern))
	if _, err := os.Lstat(pattern); err == nil {
		folder, rest = filepath.Dir(filepath.Clean(pattern)), EscapeGlob(filepath.Base(pattern))
	}
	w.glob(ctx, folder, strings.Split(rest, "/"))
}

var (
	globSyntax     = regexp.MustCompile(`[*?[\]{}\\]`)
	rotationSuffix = regexp.MustCompile(`(\.\d{1,5}|[.-]\d{4}[-_.]?\d\d[\d_.-]*)(\.(gz|zst|bz2))?$`)
)

// EscapeGlob returns a glob that matches just the given path.
func EscapeGlob(path string) string { return globSyntax.ReplaceAllString(path, `\$0`) }

// BeforeRotation returns a name without what rotation adds, as in app.log.1,
// app.log.2.gz or app.log-20260302.
func BeforeRotation(name string) string { return rotationSuffix.ReplaceAllLiteralString(name, "") }

// Close ends the use of the inputs.
func (f *Finder) Close() {
	for _, s := range f.stores {
		_ = s.Close() // only read from
	}
}

// addPipe takes what a shell's <(command) expands to.
func (f *Finder) addPipe(name string) bool {
	info, err := os.Stat(name)
	if err != nil || info.Mode()&(fs.ModeNamedPipe|fs.ModeCharDevice) == 0 {
		return false
	}
	f.Inputs = append(f.Inputs, Input{Name: name, Path: name, openStream: func() (io.ReadCloser, error) { return os.Open(name) }})
	return true
}

func (f *Finder) open(ctx context.Context, root string) (store.Store, error) {
	if f.stores == nil {
		f.stores, f.unreachable, f.seen = map[string]store.Store{}, map[string]bool{}, map[string]bool{}
		f.workingDir, _ = os.Getwd() // without one, relative paths are not found
	}
	if s := f.stores[root]; s != nil {
		return s, nil
	}
	s, err := f.Stores.Open(ctx, root+"/", store.Access{})
	if err == nil {
		f.stores[root] = s
	}
	return s, err
}

// walk is the search for one argument. Its paths are spelled as the user began them.
type walk struct {
	*Finder
	root    string // of a URL; empty for local disk
	store   store.Store
	found   int
	rotated bool // also take the rotated names of what matches
}

func (w *walk) inside(name string) string {
	if w.root == "" && !filepath.IsAbs(name) {
		name = cmp.Or(w.workingDir, os.DevNull) + "/" + name
	}
	if name = strings.TrimPrefix(path.Clean("/"+name), "/"); name != "" {
		return name
	}
	return "."
}

func (w *walk) shown(name string) string {
	if w.root == "" {
		return name
	}
	return w.store.Location(w.inside(name))
}

func (w *walk) report(name string, err error) {
	if err != nil {
		w.Problems = append(w.Problems, fmt.Errorf("%s: %w", w.shown(name), err))
	}
}

func (w *walk) visit(ctx context.Context, name string) error {
	if _, isFlat := w.store.(store.Flat); isFlat {
		return w.visitFlat(ctx, name)
	}
	entry, openErr := w.entryOf(ctx, name)
	if openErr == nil {
		w.addFile(name, entry, false)
		return nil
	} else if errors.Is(openErr, fs.ErrNotExist) || errors.Is(openErr, store.ErrAway) {
		return openErr
	}
	entries, err := w.store.List(ctx, w.inside(name))
	if err != nil {
		return openErr
	}
	w.addFolder(ctx, name, entries)
	return nil
}

// visitFlat is visit where only a listing shows a folder, and a file may have the
// same name. The file wins unless it is empty, as a folder's marker is.
func (w *walk) visitFlat(ctx context.Context, name string) error {
	entry, openErr := store.Entry{}, fs.ErrNotExist
	if name != "" && !strings.HasSuffix(name, "/") {
		entry, openErr = w.entryOf(ctx, name)
	}
	if entry.Size == 0 && !errors.Is(openErr, store.ErrAway) {
		entries, err := w.store.List(ctx, w.inside(name))
		if len(entries) > 0 {
			w.addFolder(ctx, name, entries)
			return nil
		} else if err != nil && (errors.Is(openErr, fs.ErrNotExist) || !errors.Is(err, fs.ErrPermission)) {
			return err
		}
	}
	if openErr == nil {
		w.addFile(name, entry, false)
	}
	return openErr
}

func (w *walk) entryOf(ctx context.Context, name string) (store.Entry, error) {
	file, err := w.store.Open(ctx, w.inside(name))
	if err != nil {
		return store.Entry{}, err
	}
	return file.Entry(), file.Close()
}

func (w *walk) addFolder(ctx context.Context, name string, entries []store.Entry) {
	if !w.skips(name) {
		w.match(ctx, name, entries, []string{"**"})
	}
}

func (w *walk) skips(folder string) bool {
	return slices.Contains(w.Skip, w.store.Location(w.inside(folder))) || w.root == "" && loopsBack(folder)
}

func (w *walk) addFile(name string, entry store.Entry, byRotation bool) {
	w.found++
	s, inside := w.store, w.inside(name)
	in := Input{
		Name: w.shown(name), Path: s.Location(inside), Size: entry.Size, ModTime: entry.ModTime, ByRotation: byRotation,
		open: func(ctx context.Context) (store.File, error) { return s.Open(ctx, inside) },
	}
	if !w.seen[in.Path] {
		w.seen[in.Path] = !byRotation // another pattern may ask for it by name
		w.Inputs = append(w.Inputs, in)
	}
}

// glob adds what the remaining parts of a pattern match in a folder.
func (w *walk) glob(ctx context.Context, folder string, parts []string) {
	if w.skips(folder) {
		return
	}
	entries, err := w.store.List(ctx, w.inside(folder))
	w.report(folder, err)
	w.match(ctx, folder, entries, parts)
}

func (w *walk) match(ctx context.Context, folder string, entries []store.Entry, parts []string) {
	anyDepth := parts[0] == "**"
	if anyDepth && len(parts) > 1 {
		w.match(ctx, folder, entries, parts[1:])
		entries = slices.DeleteFunc(slices.Clone(entries), func(entry store.Entry) bool { return !entry.IsDir && entry.Name != "" })
	}
	for _, entry := range entries {
		name := path.Join(folder, entry.Name)
		switch {
		case entry.Name == "":
			if anyDepth || len(parts) > 1 && doublestar.MatchUnvalidated(parts[0], "") {
				w.report(folder, errors.New("keys here have two slashes in a row, and cannot be read; copy them to keys that have one"))
			}
		case entry.IsSpecial, entry.Name[0] == '.' && !strings.HasPrefix(parts[0], "."):
		case !doublestar.MatchUnvalidated(parts[0], entry.Name):
			if w.rotated && !entry.IsDir && len(parts) == 1 && doublestar.MatchUnvalidated(parts[0], BeforeRotation(entry.Name)) {
				w.addFile(name, entry, true)
			}
		case !entry.IsDir && len(parts) == 1:
			w.addFile(name, entry, false)
		case !entry.IsDir:
		case anyDepth:
			w.glob(ctx, name, parts)
		case len(parts) == 1:
			w.glob(ctx, name, []string{"**"})
		default:
			w.glob(ctx, name, parts[1:])
		}
	}
}

// loopsBack reports whether a local folder is a link to one that the path has
// already passed through.
func loopsBack(folder string) bool {
	absolute, _ := filepath.Abs(folder)
	info, err := os.Stat(absolute)
	for parent := absolute; err == nil && parent != filepath.Dir(parent); {
		parent = filepath.Dir(parent)
		if parentInfo, err := os.Stat(parent); err == nil && os.SameFile(info, parentInfo) {
			return true
		}
	}
	return false
}

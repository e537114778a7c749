package storetest

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing"

	"logpond/store"
)

// AsFlat lets code that treats a store.Flat differently be tested on any store.
func AsFlat(s store.Store) store.Flat { return flattened{s} }

type flattened struct{ store.Store }

func (s flattened) ListBelow(ctx context.Context, dir, after string) (files []store.Entry, err error) {
	entries, err := s.List(ctx, dir)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if !entry.IsDir {
			files = append(files, entry)
			continue
		}
		inner, err := s.ListBelow(ctx, path.Join(dir, entry.Name), "")
		if err != nil {
			return nil, err
		}
		for _, file := range inner {
			file.Name = entry.Name + "/" + file.Name
			files = append(files, file)
		}
	}
	slices.SortFunc(files, func(a, b store.Entry) int { return strings.Compare(a.Name, b.Name) })
	return slices.DeleteFunc(files, func(file store.Entry) bool { return file.Name <= after }), nil
}

func testFoldersAreOnlyNames(t *testing.T, s store.Store) {
	Must(t, s.Put(t.Context(), "folder/file", []byte("x")))
	if _, err := s.Open(t.Context(), "folder"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("opening a folder: got %v, want fs.ErrNotExist", err)
	}
	ExpectNames(t, s, "folder/file")
	ExpectNames(t, s, "fold")
}

func testListBelow(t *testing.T, s store.Store) {
	for _, name := range []string{"a", "t/1", "t/2", "t/3/deep/er", "t/a b+c%2F", "tt/4"} {
		Must(t, s.Put(t.Context(), name, []byte("12345")))
	}
	all := []string{"1", "2", "3/deep/er", "a b+c%2F"}
	for after, want := range map[string][]string{"": all, "1": all[1:], "25": all[2:], "z": nil} {
		entries, err := s.(store.Flat).ListBelow(t.Context(), "t", after)
		Must(t, err)
		if !slices.EqualFunc(entries, want, func(e store.Entry, name string) bool { return e.Name == name && e.Size == 5 && !e.ModTime.IsZero() }) {
			t.Errorf("after %q: got %+v, want %q", after, entries, want)
		}
	}
}

func (b Backend) testAccessIsRefused(t *testing.T) {
	for _, access := range []store.Access{{Mode: 0o600}, {Group: "analysts"}} {
		if _, err := b.Open(t, b.NewRoot(t), access); err == nil {
			t.Errorf("%+v was accepted, and cannot be honoured", access)
		}
	}
}

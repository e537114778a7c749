package storetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"logpond/store"
)

type writeFunc func(ctx context.Context, name string, data []byte) error

func writeMethods(s store.Store) map[string]writeFunc {
	return map[string]writeFunc{"Put": s.Put, "PutIfAbsent": s.PutIfAbsent, "Replace": s.Replace}
}

// callEveryMethod returns the error of each method that takes a name.
func callEveryMethod(ctx context.Context, s store.Store, name string) map[string]error {
	errs := map[string]error{"Delete": s.Delete(ctx, name)}
	_, errs["Open"] = s.Open(ctx, name)
	_, errs["List"] = s.List(ctx, name)
	for method, write := range writeMethods(s) {
		errs[method] = write(ctx, name, []byte("data"))
	}
	return errs
}

func testWritesReadBack(t *testing.T, s store.Store) {
	for method, write := range writeMethods(s) {
		// HDFS cuts checksum chunks at 512 bytes and packets at 64 KiB.
		for _, size := range []int{0, 1, 513, 64 << 10, 3<<20 + 1} {
			name := fmt.Sprintf("%s/%d/file", method, size)
			Must(t, write(t.Context(), name, Noise(size)))
			ExpectContent(t, s, name, Noise(size))
			ExpectNames(t, s, fmt.Sprintf("%s/%d", method, size), "file")
		}
	}
	for _, overwrite := range []writeFunc{s.Put, s.Replace} {
		Must(t, overwrite(t.Context(), "again", []byte("the longer content")))
		Must(t, overwrite(t.Context(), "again", []byte("short")))
		ExpectContent(t, s, "again", []byte("short"))
	}
}

func testOddNames(t *testing.T, s store.Store) {
	for _, odd := range []string{"hostname=a%3Ab", "100%", "two words", "café 東京", "a[1]*?#", `back\slash`, ".hidden", "..."} {
		name := odd + "/" + odd
		Must(t, s.PutIfAbsent(t.Context(), name, []byte(odd)))
		ExpectContent(t, s, name, []byte(odd))
		ExpectNames(t, s, odd, odd)
		if got, want := s.Location(name), s.Location(".")+"/"+name; got != want {
			t.Errorf("Location is %q, want %q", got, want)
		}
	}
}

func testEscapingNamesAreRefused(t *testing.T, s store.Store) {
	for _, name := range []string{"", "..", "../outside", "a/../../outside", "/absolute", "a//b", "a/", "./a"} {
		for method, err := range callEveryMethod(t.Context(), s, name) {
			if !errors.Is(err, fs.ErrInvalid) {
				t.Errorf("%s(%q): got %v, want fs.ErrInvalid", method, name, err)
			}
		}
	}
	for method, write := range writeMethods(s) {
		if err := write(t.Context(), ".", nil); !errors.Is(err, fs.ErrInvalid) {
			t.Errorf("%s of the root: got %v, want fs.ErrInvalid", method, err)
		}
	}
	ExpectNames(t, s, ".")
}

func testReadAndSeek(t *testing.T, s store.Store) {
	data := Noise(70_000)
	Must(t, s.Put(t.Context(), "dir/file", data))
	f, err := s.Open(t.Context(), "dir/file")
	Must(t, err)
	defer f.Close()
	if e := f.Entry(); e.Name != "file" || e.Size != int64(len(data)) || e.IsDir || time.Since(e.ModTime).Abs() > time.Hour {
		t.Errorf("wrong entry: %+v", e)
	}
	// The wrapper hides optional methods that only some stores have.
	Must(t, iotest.TestReader(struct{ io.ReadSeeker }{f}, data))

	for _, offset := range []int{65_537, 3, len(data), len(data) + 10} {
		_, err := f.Seek(int64(offset), io.SeekStart)
		Must(t, err)
		rest, err := io.ReadAll(f)
		Must(t, err)
		if !bytes.Equal(rest, data[min(offset, len(data)):]) {
			t.Errorf("wrong bytes from offset %d", offset)
		}
	}
	if _, err := f.Seek(-1, io.SeekStart); err == nil {
		t.Error("seeking before the start succeeded")
	}
}

func testList(t *testing.T, s store.Store) {
	for _, name := range []string{"b", "é", "a/inner", "Z"} {
		Must(t, s.Put(t.Context(), name, []byte("12345")))
	}
	ExpectNames(t, s, ".", "Z", "a", "b", "é")
	ExpectNames(t, s, "missing/folder")
	entries, err := s.List(t.Context(), ".")
	Must(t, err)
	if folder, file := entries[1], entries[2]; !folder.IsDir || file.IsDir || file.Size != 5 || file.ModTime.IsZero() {
		t.Errorf("wrong entries: %+v", entries)
	}
}

func testDelete(t *testing.T, s store.Store) {
	Must(t, s.Put(t.Context(), "dir/doomed", []byte("x")))
	Must(t, s.Put(t.Context(), "dir/kept", []byte("x")))
	for _, name := range []string{"dir/doomed", "dir/doomed", "missing/file"} {
		Must(t, s.Delete(t.Context(), name))
	}
	_, isFlat := s.(store.Flat)
	if err := s.Delete(t.Context(), "dir"); err == nil && !isFlat {
		t.Error("deleting a folder that holds files succeeded")
	}
	ExpectNames(t, s, "dir", "kept")
}

func testFilesAndFoldersDiffer(t *testing.T, s store.Store) {
	Must(t, s.Put(t.Context(), "folder/file", []byte("x")))
	if _, err := s.Open(t.Context(), "folder"); err == nil || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("opening a folder: got %v", err)
	}
	if _, err := s.List(t.Context(), "folder/file"); err == nil {
		t.Error("listing a file succeeded")
	}
	for method, write := range writeMethods(s) {
		// fs.ErrExist would make a committer think that it had lost a race.
		for _, name := range []string{"folder/file/child", "folder/file/deeper/child"} {
			if err := write(t.Context(), name, nil); err == nil || errors.Is(err, fs.ErrExist) {
				t.Errorf("%s(%q): got %v", method, name, err)
			}
		}
		if err := write(t.Context(), "folder", nil); err == nil {
			t.Errorf("%s over a folder succeeded", method)
		}
	}
	ExpectContent(t, s, "folder/file", []byte("x"))
}

func testWriteAfterFolderIsDeleted(t *testing.T, s store.Store) {
	Must(t, s.Put(t.Context(), "a/b/first", nil))
	for _, name := range []string{"a/b/first", "a/b", "a"} {
		Must(t, s.Delete(t.Context(), name))
	}
	ExpectNames(t, s, ".")
	Must(t, s.Put(t.Context(), "a/b/second", nil))
	ExpectNames(t, s, "a/b", "second")
}

func testCancelledCallsDoNothing(t *testing.T, s store.Store) {
	Must(t, s.Put(t.Context(), "file", []byte("before")))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for method, err := range callEveryMethod(ctx, s, "file") {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v, want context.Canceled", method, err)
		}
	}
	ExpectContent(t, s, "file", []byte("before"))
}

func (b Backend) testReadingCreatesNothing(t *testing.T) {
	s := b.open(t, b.NewRoot(t), store.Access{Group: b.Group})
	ExpectNames(t, s, ".")
	_, err := s.Open(t.Context(), "table/file")
	if !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), s.Location("table/file")) {
		t.Errorf("got %v, want fs.ErrNotExist with the file's location", err)
	}
	if _, _, err := b.Inspect(t, s.Location(".")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the root was created (%v)", err)
	}
}

// Package storetest is the conformance suite that every store.Store must pass.
package storetest

import (
	"bytes"
	"io/fs"
	"math/rand/v2"
	"slices"
	"testing"

	"logpond/store"
)

// Backend is how the suite reaches one kind of store.
type Backend struct {
	// NewRoot returns a location that does not exist yet, in a folder that does.
	NewRoot func(t *testing.T) string
	// Open opens the store at a location.
	Open func(t *testing.T, root string, access store.Access) (store.Store, error)
	// Inspect returns the permission bits and group of what a store's Location names.
	Inspect func(t *testing.T, location string) (mode fs.FileMode, group string, err error)
	// Group is a group that the test's user may give files to, and preferably
	// not the one that they would get anyway.
	Group string
}

// Run runs the whole suite.
func Run(t *testing.T, b Backend) {
	tests := map[string]func(*testing.T, store.Store){
		"WritesReadBack":             testWritesReadBack,
		"OddNames":                   testOddNames,
		"EscapingNamesAreRefused":    testEscapingNamesAreRefused,
		"ReadAndSeek":                testReadAndSeek,
		"List":                       testList,
		"Delete":                     testDelete,
		"WriteAfterFolderIsDeleted":  testWriteAfterFolderIsDeleted,
		"CancelledCallsDoNothing":    testCancelledCallsDoNothing,
		"PutIfAbsentKeepsTheFirst":   testPutIfAbsentKeepsTheFirst,
		"ReadersSeeWholeMarkers":     testReadersSeeWholeMarkers,
		"ReadersSeeWholeReplacement": testReadersSeeWholeReplacement,
	}
	if _, isFlat := b.open(t, b.NewRoot(t), store.Access{}).(store.Flat); isFlat {
		tests["FoldersAreOnlyNames"], tests["ListBelow"] = testFoldersAreOnlyNames, testListBelow
		t.Run("AccessIsRefused", b.testAccessIsRefused)
	} else {
		tests["FilesAndFoldersDiffer"] = testFilesAndFoldersDiffer
		t.Run("Access", b.testAccess)
		t.Run("ExistingFoldersAreLeftAlone", b.testExistingFoldersAreLeftAlone)
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) { test(t, b.open(t, b.NewRoot(t), store.Access{})) })
	}
	t.Run("ReadingCreatesNothing", b.testReadingCreatesNothing)
	t.Run("RacingWritersHaveOneWinner", b.testRacingWritersHaveOneWinner)
}

func (b Backend) open(t *testing.T, root string, access store.Access) store.Store {
	t.Helper()
	s, err := b.Open(t, root, access)
	Must(t, err)
	t.Cleanup(func() { Must(t, s.Close()) })
	return s
}

// Must ends the test if err is not nil.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Noise returns bytes in which a misplaced or repeated range would show.
func Noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // never fails
	return data
}

// ExpectContent ends the test unless the file holds exactly want.
func ExpectContent(t testing.TB, s store.Store, name string, want []byte) {
	t.Helper()
	got, err := store.ReadFile(t.Context(), s, name)
	Must(t, err)
	if !bytes.Equal(got, want) {
		t.Fatalf("%s holds %d bytes starting %.20q, want %d starting %.20q", name, len(got), got, len(want), want)
	}
}

// ExpectNames ends the test unless the folder lists exactly want, in that order.
func ExpectNames(t testing.TB, s store.Store, dir string, want ...string) {
	t.Helper()
	entries, err := s.List(t.Context(), dir)
	Must(t, err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("%s lists %q, want %q", dir, got, want)
	}
}

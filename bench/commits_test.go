package main

import (
	"sync/atomic"
	"testing"

	"logpond/store"
	"logpond/store/storetest"
)

func TestCountingLossesKeepsAStoreFlat(t *testing.T) {
	var lost atomic.Int64
	s := countLosses(storetest.AsFlat(storetest.NewMemory()), &lost)
	_, _ = s.PutIfAbsent(t.Context(), "a", nil), s.PutIfAbsent(t.Context(), "a", nil)
	if _, isFlat := s.(store.Flat); !isFlat || lost.Load() != 1 {
		t.Errorf("flat: %v, losses: %d", isFlat, lost.Load())
	}
}

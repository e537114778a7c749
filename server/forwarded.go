package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"logpond/collector"
	"logpond/collector/forward"
	"logpond/tables"
)

// Receiver commits for the collectors that forward to this one.
type Receiver interface {
	Look(ctx context.Context, table string, l collector.Lookup) (collector.Positions, error)
	FindHolder(ctx context.Context, table string, q collector.CopyQuestion) (collector.CopyAnswer, error)
	Deliver(ctx context.Context, table string, s *collector.Shipment, release func()) (collector.Receipt, error)
	IsStuck(table string) bool
}

var (
	errOnlyForwards = errors.New("it forwards too, and has no warehouse: forward to its receivers instead")
	// The reason names servers that a sender need not know.
	errUnavailable = errors.New("it cannot use its warehouse; its log says why")
)

// forwarded serves POST /v1/forward/TABLE.
func (s *Server) forwarded(w http.ResponseWriter, r *http.Request) error {
	table, err := tables.CleanName(r.PathValue("table"))
	if err != nil {
		return refusal{http.StatusBadRequest, err}
	}
	size, err := strconv.Atoi(r.Header.Get(forward.SizeHeader))
	switch {
	case s.options.Receiver == nil:
		return refusal{http.StatusNotImplemented, errOnlyForwards}
	case err != nil || size < 0:
		return refuse(http.StatusBadRequest, "%s must give the size of the body once expanded", forward.SizeHeader)
	case size > forward.MaxSize:
		return refuse(http.StatusRequestEntityTooLarge, "the body is over the limit of %d MiB once expanded", forward.MaxSize>>20)
	}
	control := http.NewResponseController(w)
	if err := control.EnableFullDuplex(); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Accel-Buffering", "no") // or nginx holds back the signs of life
	answered := make(chan forward.Reply, 1)
	go func() { answered <- s.answerSender(r, control, table, size) }()
	for beat := time.Tick(signOfLife); ; {
		select {
		case reply := <-answered:
			_ = json.NewEncoder(w).Encode(reply) // a sender that has gone asks again
			return nil
		case <-beat:
		}
		sign := byte(forward.Moving)
		if s.options.Receiver.IsStuck(table) {
			sign = forward.Stuck
		}
		_ = control.SetWriteDeadline(time.Now().Add(requestTimeout))
		_, _ = w.Write([]byte{sign})
		_ = control.Flush()
	}
}

func (s *Server) answerSender(r *http.Request, control *http.ResponseController, table string, size int) forward.Reply {
	// Senders wait their turn: after an outage the whole fleet comes at once, each with a backlog.
	weight := int64(max(size, minBodyMemory))
	if err := s.shipmentMemory.Acquire(r.Context(), weight); err != nil {
		return forward.Failure(err)
	}
	release := sync.OnceFunc(func() { s.shipmentMemory.Release(weight) })
	defer release()
	_ = control.SetReadDeadline(time.Now().Add(requestTimeout))
	request, err := forward.Decode(io.LimitReader(r.Body, 2*forward.MaxSize), size)
	if err != nil {
		return forward.Failure(fmt.Errorf("the request cannot be read: %w", err))
	}
	reply, err := s.serveSender(r.Context(), table, request, release)
	if err == nil {
		return reply
	}
	if !errors.Is(err, collector.ErrOutdated) && !errors.Is(err, collector.ErrMalformed) && !errors.Is(err, forward.ErrNoTable) && r.Context().Err() == nil {
		s.stalled.add(1, err)
		err = errUnavailable
	}
	return forward.Failure(err)
}

func (s *Server) serveSender(ctx context.Context, table string, request forward.Request, release func()) (forward.Reply, error) {
	switch known, err := s.options.KnowsTable(ctx, table); {
	case err != nil:
		return forward.Reply{}, err
	case !known:
		return forward.Reply{}, forward.ErrNoTable
	}
	switch receiver := s.options.Receiver; {
	case request.Lookup != nil:
		positions, err := receiver.Look(ctx, table, *request.Lookup)
		return forward.Reply{Positions: &positions}, err
	case request.Copy != nil:
		answer, err := receiver.FindHolder(ctx, table, *request.Copy)
		return forward.Reply{Copy: &answer}, err
	case request.Shipment != nil:
		receipt, err := receiver.Deliver(ctx, table, request.Shipment, release)
		return forward.Reply{Receipt: &receipt}, err
	}
	return forward.Reply{}, collector.ErrMalformed
}

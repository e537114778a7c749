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
	"sync/atomic"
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
	v := &visit{Server: s, request: r, control: control, table: table}
	answered := make(chan forward.Reply, 1)
	go func() { answered <- v.answer(size) }()
	for beat := time.Tick(signOfLife); ; {
		select {
		case reply := <-answered:
			_ = json.NewEncoder(w).Encode(reply) // a sender that has gone asks again
			return nil
		case <-beat:
		}
		sign := byte(forward.Stuck)
		if v.isMoving() {
			sign = forward.Moving
		}
		_ = control.SetWriteDeadline(time.Now().Add(requestTimeout))
		_, _ = w.Write([]byte{sign})
		_ = control.Flush()
	}
}

// visit is one request of a collector that forwards.
type visit struct {
	*Server
	request *http.Request
	control *http.ResponseController
	table   string
	stage   atomic.Int32
}

const (
	awaitingTurn = iota
	uploading
	askingWarehouse
	committing
)

// isMoving reports whether the answer is known to be drawing nearer. If not, the sender spools.
func (v *visit) isMoving() bool {
	switch v.stage.Load() {
	case awaitingTurn:
		turn := v.lastTurn.Load()
		return turn != nil && time.Since(*turn) < slowTurn
	case uploading:
		return true
	case committing:
		return !v.options.Receiver.IsStuck(v.table)
	}
	return false
}

// Read takes the body for as long as it keeps coming. Others may be waiting for its memory.
func (v *visit) Read(p []byte) (int, error) {
	_ = v.control.SetReadDeadline(time.Now().Add(uploadSilence))
	return v.request.Body.Read(p)
}

func (v *visit) answer(size int) forward.Reply {
	// Senders wait their turn: after an outage the whole fleet comes at once, each with a backlog.
	ctx, weight := v.request.Context(), int64(max(size, minBodyMemory))
	if err := v.shipmentMemory.Acquire(ctx, weight); err != nil {
		return forward.Failure(err)
	}
	release := sync.OnceFunc(func() { v.shipmentMemory.Release(weight) })
	defer release()
	v.lastTurn.Store(new(time.Now()))
	v.stage.Store(uploading)
	request, err := forward.Decode(io.LimitReader(v, 2*forward.MaxSize), size)
	if err != nil {
		return forward.Failure(fmt.Errorf("the request cannot be read: %w", err))
	}
	_ = v.control.SetReadDeadline(time.Time{}) // or net/http would take it for a hang-up
	reply, err := v.serve(ctx, request, release)
	switch {
	case err == nil:
		return reply
	case errors.Is(err, collector.ErrOutdated), errors.Is(err, collector.ErrMalformed), errors.Is(err, forward.ErrNoTable):
		return forward.Failure(err)
	case ctx.Err() == nil:
		v.stalled.add(1, err)
	}
	return forward.Failure(errUnavailable)
}

func (v *visit) serve(ctx context.Context, request forward.Request, release func()) (forward.Reply, error) {
	v.stage.Store(askingWarehouse)
	switch known, err := v.options.KnowsTable(ctx, v.table); {
	case err != nil:
		return forward.Reply{}, err
	case !known:
		return forward.Reply{}, forward.ErrNoTable
	}
	switch receiver := v.options.Receiver; {
	case request.Lookup != nil:
		positions, err := receiver.Look(ctx, v.table, *request.Lookup)
		return forward.Reply{Positions: &positions}, err
	case request.Copy != nil:
		answer, err := receiver.FindHolder(ctx, v.table, *request.Copy)
		return forward.Reply{Copy: &answer}, err
	case request.Shipment != nil:
		v.stage.Store(committing)
		receipt, err := receiver.Deliver(ctx, v.table, request.Shipment, release)
		return forward.Reply{Receipt: &receipt}, err
	}
	return forward.Reply{}, collector.ErrMalformed
}

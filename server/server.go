// Package server takes logs from the network: lines and OpenTelemetry records
// over HTTP, and syslog over TCP and UDP. Given an engine, it answers SQL over HTTP too.
//
// What other collectors forward is answered once it is committed. Every other log goes to the spool. An HTTP request succeeds only once its lines are
// synced there, and one that is refused stores nothing. Memory is bounded: a
// sender that is too fast is refused or held back. Only UDP, which allows
// neither, is dropped, and the log says so.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"logpond/collector/spool"
	"logpond/sql"
	"logpond/tables"
)

// Options says what to listen on. A listener with no address is off, and a bare
// port or :PORT means loopback.
type Options struct {
	HTTP, SyslogTCP, SyslogUDP string
	SyslogTable, OTLPTable     string // "syslog" and "otlp" by default
	TLSCert, TLSKey            string // files; HTTP and syslog over TCP then use TLS
	Token                      string // for sending logs; HTTP needs one

	SQL       *sql.Engine  // a remote one, for /v1/query; nil for none
	ReadToken string       // for queries; SQL needs one
	Web       http.Handler // takes the paths that are not the API's, and checks tokens itself

	Spool      *spool.Spool
	KnowsTable func(ctx context.Context, table string) (bool, error) // false: 404; error: 503
	Receiver   Receiver                                              // for /v1/forward; nil for none
	Metrics    http.Handler
	Health     func() error // its error is shown without a token
	Logger     *slog.Logger
}

// Server is a set of running listeners.
type Server struct {
	options   Options
	tlsConfig *tls.Config // nil for plain text

	httpListener, tcpListener *net.TCPListener
	udpSocket                 *net.UDPConn
	httpServer                *http.Server

	bodyMemory, shipmentMemory, otlpDecoders *semaphore.Weighted
	dropped, stalled                         warning
	abandoned                                atomic.Int64              // syslog messages that Stop had no time to spool
	lastTurn                                 atomic.Pointer[time.Time] // at shipmentMemory

	// Stop begins stopping, and aborted when its time is up.
	stopping, aborted    context.Context
	beginStopping, abort context.CancelFunc
	running              sync.WaitGroup
}

// Start binds every listener or none, and serves until Stop.
func Start(o Options) (*Server, error) {
	o.Logger = cmp.Or(o.Logger, slog.Default())
	s := &Server{
		options:    o,
		bodyMemory: semaphore.NewWeighted(maxBodyMemory), shipmentMemory: semaphore.NewWeighted(maxShipmentMemory),
		otlpDecoders: semaphore.NewWeighted(maxOTLPDecoders),
		dropped:      warning{logger: o.Logger, text: "dropping syslog messages"},
		stalled:      warning{logger: o.Logger, text: "holding back senders"},
	}
	if err := s.configure(); err != nil {
		return nil, err
	}
	if err := s.bind(); err != nil {
		return nil, err
	}
	s.stopping, s.beginStopping = context.WithCancel(context.Background())
	s.aborted, s.abort = context.WithCancel(context.Background())
	if s.httpListener != nil {
		s.httpServer = s.newHTTPServer()
		s.running.Go(s.serveHTTP)
	}
	if s.tcpListener != nil {
		s.running.Go(s.serveTCP)
	}
	if s.udpSocket != nil {
		s.running.Go(s.serveUDP)
	}
	return s, nil
}

func (s *Server) configure() (err error) {
	o := &s.options
	if o.HTTP != "" && o.Token == "" {
		return errors.New("the HTTP listener needs a token")
	}
	if o.SQL != nil && (o.ReadToken == "" || o.SQL.Limits() == sql.Limits{}) {
		return errors.New("queries need a token and a remote engine")
	}
	if o.SyslogTable, err = tables.CleanName(cmp.Or(o.SyslogTable, "syslog")); err != nil {
		return fmt.Errorf("syslog_table: %w", err)
	}
	if o.OTLPTable, err = tables.CleanName(cmp.Or(o.OTLPTable, "otlp")); err != nil {
		return fmt.Errorf("otlp_table: %w", err)
	}
	if o.TLSCert == "" && o.TLSKey == "" {
		return nil
	}
	certificate, err := tls.LoadX509KeyPair(o.TLSCert, o.TLSKey)
	if err != nil {
		return fmt.Errorf("load tls_cert %q with tls_key %q: %w", o.TLSCert, o.TLSKey, err)
	}
	s.tlsConfig = &tls.Config{Certificates: []tls.Certificate{certificate}}
	return nil
}

// Addresses returns what each listener is bound to, or "" if it is off.
func (s *Server) Addresses() (http, syslogTCP, syslogUDP string) {
	if s.httpListener != nil {
		http = s.httpListener.Addr().String()
	}
	if s.tcpListener != nil {
		syslogTCP = s.tcpListener.Addr().String()
	}
	if s.udpSocket != nil {
		syslogUDP = s.udpSocket.LocalAddr().String()
	}
	return http, syslogTCP, syslogUDP
}

// TLS returns the listeners' configuration, or nil if they use plain text.
func (s *Server) TLS() *tls.Config { return s.tlsConfig }

// Stop stops accepting, and spools what was received. It waits for room in a
// full spool until ctx ends; its error counts the messages that found none.
func (s *Server) Stop(ctx context.Context) error {
	defer s.abort()
	defer context.AfterFunc(ctx, s.abort)()
	s.beginStopping()
	if s.httpServer != nil && s.httpServer.Shutdown(ctx) != nil {
		// Requests that are cut off were not acknowledged, so their senders still have them.
		s.httpServer.Close()
	}
	s.running.Wait()
	s.dropped.flush()
	if n := s.abandoned.Load(); n > 0 {
		return fmt.Errorf("stopped with at least %d syslog messages that the spool could not take", n)
	}
	return nil
}

func (s *Server) store(ctx context.Context, table string, frames ...spool.Frame) (repeated bool, err error) {
	log, err := s.options.Spool.Log(table)
	if err != nil {
		return false, err
	}
	return log.Append(ctx, frames...)
}

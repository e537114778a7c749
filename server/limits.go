package server

import "time"

// docs/network.md states these limits.
const (
	// maxBody holds for a body as sent and once expanded. It is above the 20 MiB that OTLP advises senders to keep to.
	maxBody = 32 << 20
	// maxBodyMemory is shared by the requests under way. Each counts as at least minBodyMemory, which bounds their number.
	maxBodyMemory = 256 << 20
	minBodyMemory = 1 << 20
	// maxShipmentMemory is the same for what collectors forward, until it is parsed.
	maxShipmentMemory = 128 << 20
	// maxLabel is for a host's name, as in DNS, and for an idempotency key.
	maxLabel       = 255
	maxHeaderBytes = 16 << 10

	// maxQuery bounds a query's parse tree, which takes a hundred times its size.
	maxQuery = 256 << 10
	// heldBack is how much of a result waits, so that an early failure still gets its status.
	heldBack = 64 << 10
	// lastWrite is how long a query's wait for a turn and its last bytes may add to its time limit.
	lastWrite = 3 * time.Second

	// An empty protobuf message takes 2 bytes to send and up to 200 to hold, so size alone does not bound memory.
	maxOTLPMessages = 1_000_000
	maxOTLPDepth    = 100
	maxOTLPDecoders = 2

	// maxSyslogMessage is what a datagram can hold, and eight times rsyslog's default.
	maxSyslogMessage = 64 << 10
	// udpBacklog is for datagrams that arrive during an fsync, both in the kernel and here.
	udpBacklog = 8 << 20

	// maxConnections is per listener. Further senders wait in the kernel's queue.
	maxConnections = 1024

	headerTimeout  = 10 * time.Second // also for a TLS handshake
	requestTimeout = 2 * time.Minute
	idleTimeout    = time.Minute
	signOfLife     = 500 * time.Millisecond // to a collector that awaits a commit
	uploadSilence  = 5 * time.Second        // after which such a collector loses its turn
	slowTurn       = 2 * time.Second        // with no turn given for this long, the queue is stuck

	retryAfterSeconds = "1"
	retryInterval     = 100 * time.Millisecond
	warningInterval   = 10 * time.Second

	// Syslog has no acknowledgements, so a stopping server reads on until a socket is quiet, or for drainTime at most.
	quietTime = 100 * time.Millisecond
	drainTime = time.Second
)

package hdfs

import (
	"context"
	"io/fs"
	"sync"
	"sync/atomic"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"logpond/store/hdfs/kerberos"
)

// maxIdleClients covers a load's parallel writes. More would cost the NameNode
// for nothing, since an idle client renews its lease every second.
const maxIdleClients = 6

// pool lends each call a client of its own. The library serialises the calls of
// one client, and interrupting a call breaks all of that client's connections.
type pool struct {
	target  target
	stall   time.Duration
	session *kerberos.Session // nil without Kerberos
	life    context.Context
	end     context.CancelFunc

	encrypted atomic.Bool

	mu     sync.Mutex
	idle   []*client
	active []nameNode // the one that last worked, or else all of them
}

// client is one connection to a NameNode, and those to DataNodes made through it.
type client struct {
	*gohdfs.Client
	hasPeers  bool
	dataNodes dataNodeSockets
	destroy   context.CancelFunc
	// unwatch frees it from its borrower's context, or reports that it is too late.
	unwatch func() bool
}

func newPool(target target, stall time.Duration) *pool {
	life, end := context.WithCancel(context.Background())
	return &pool{target: target, stall: stall, life: life, end: end, active: target.nameNodes}
}

func (p *pool) close() { p.end() }

// use runs one attempt with a borrowed client, and returns its simplified error.
func (p *pool) use(ctx context.Context, attempt func(*client) error) error {
	c, err := p.borrow(ctx)
	if err != nil {
		return err
	}
	err = simplify(attempt(c))
	p.giveBack(c, err)
	return err
}

// borrow returns a client whose calls fail as soon as ctx ends.
func (p *pool) borrow(ctx context.Context) (*client, error) {
	if p.life.Err() != nil {
		return nil, fs.ErrClosed
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		c := p.idle[last]
		p.idle = p.idle[:last]
		p.mu.Unlock()
		c.unwatch = context.AfterFunc(ctx, c.destroy)
		return c, nil
	}
	candidates := p.active
	p.mu.Unlock()
	return p.findActive(ctx, candidates, p.stall)
}

// giveBack takes a client back, with the outcome of its last call.
func (p *pool) giveBack(c *client, outcome error) {
	interrupted := !c.unwatch()
	c.dataNodes.closeAll()
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case isTransient(outcome):
		// The idle clients are probably as stale, and another NameNode may be active by now.
		c.destroy()
		p.dropIdle()
		p.active = p.target.nameNodes
	case interrupted || len(p.idle) >= maxIdleClients:
		c.destroy()
	default:
		p.idle = append(p.idle, c)
	}
}

// encryptAllTransfers takes the NameNode's word for it, as Hadoop does. Otherwise
// a DataNode that offers less, or has a privileged port, is spoken to in the clear.
func (p *pool) encryptAllTransfers() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.encrypted.Store(true)
	p.dropIdle()
}

func (p *pool) dropIdle() {
	for _, c := range p.idle {
		c.destroy()
	}
	p.idle = nil
}

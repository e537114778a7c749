package hdfs

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"logpond/store/hdfs/kerberos"
)

// connect returns a client of a NameNode that is active.
func (p *pool) connect(ctx context.Context, node nameNode, limit time.Duration) (*client, error) {
	if p.session != nil {
		return p.connectSecurely(ctx, node, limit)
	}
	c, err := p.handshake(ctx, node, limit, nil)
	if err == nil || errors.Is(err, errStandby) {
		return c, err
	}
	if broken, ok := errors.AsType[*connectionError](err); (!ok || !broken.silent) && p.demandsKerberos(ctx, node, limit) {
		return nil, mismatch("NameNode " + node.address + " demands Kerberos; " + enableKerberos)
	}
	return nil, err
}

// handshake connects, with a ticket unless that is nil. ctx and limit bound only
// the connecting: the client lasts until it is destroyed.
func (p *pool) handshake(ctx context.Context, node nameNode, limit time.Duration, ticket *kerberos.Ticket) (*client, error) {
	life, destroy := context.WithCancel(p.life)
	c := &client{hasPeers: len(p.target.nameNodes) > 1, destroy: destroy}
	c.dataNodes.dialer = dialer{"DataNode", p.stall, life}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	unwatch := context.AfterFunc(ctx, destroy)
	err := simplify(p.introduce(life, c, node, ticket))
	if !unwatch() {
		err = &connectionError{server: "NameNode " + node.address, cause: fmt.Sprintf("no answer in %v", limit), silent: true}
	}
	if err != nil {
		destroy()
		return nil, blameNameNode(node, err)
	}
	return c, nil
}

func (p *pool) introduce(life context.Context, c *client, node nameNode, ticket *kerberos.Ticket) error {
	socket, err := dialer{"NameNode", p.stall, life}.dial(life, "tcp", node.address)
	if err != nil {
		return err
	}
	options, sealable := p.target.options, &sealedConnection{Conn: socket}
	options.Addresses = []string{node.address}
	options.NamenodeDialFunc = onlyOnce(sealable)
	options.DatanodeDialFunc = c.dataNodes.dial
	if p.encrypted.Load() {
		options.DataTransferProtection, options.SkipSaslForPrivilegedDatanodePorts = string(privacy), false
	}
	if ticket != nil {
		options.KerberosServicePrincipleName = ticket.Service()
		if options.KerberosClient, err = ticket.Client(); err != nil {
			return err
		}
	}
	if c.Client, err = gohdfs.NewClient(options); err != nil {
		return err
	}
	// This is the only call to Close, as a second would panic.
	context.AfterFunc(life, func() { c.Close() })
	if ticket != nil {
		if err := p.target.security.protect(c, sealable, ticket); err != nil {
			return err
		}
	}
	return c.confirmActive()
}

// blameNameNode names the server in an error that the library has reduced to text.
func blameNameNode(node nameNode, err error) error {
	_, named := errors.AsType[*connectionError](err)
	if named || errors.Is(err, errStandby) || !isTransient(err) {
		return err
	}
	server := "NameNode " + node.address
	return &connectionError{server: server, cause: strings.NewReplacer("no available namenodes: ", "", server+": ", "").Replace(err.Error())}
}

// onlyOnce keeps the library from reconnecting by itself, which could be to a
// standby or with an expired ticket.
func onlyOnce(socket net.Conn) func(context.Context, string, string) (net.Conn, error) {
	used := false
	return func(_ context.Context, _, address string) (net.Conn, error) {
		if used {
			return nil, &connectionError{server: "NameNode " + address, cause: "connection lost"}
		}
		used = true
		return socket, nil
	}
}

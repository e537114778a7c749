package hdfs

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"logpond/store/hdfs/kerberos"
)

// findActive asks all candidates at once, so that a frozen one delays nothing,
// and returns a client of the first that is active. It is bound to ctx.
func (p *pool) findActive(ctx context.Context, candidates []nameNode, limit time.Duration) (*client, error) {
	type answer struct {
		index  int
		client *client
		err    error
	}
	race, finish := context.WithCancel(ctx)
	defer finish()
	answers := make(chan answer)
	for i, node := range candidates {
		go func() {
			c, err := p.connect(race, node, limit)
			select {
			case answers <- answer{i, c, err}:
			case <-race.Done():
				if err == nil {
					c.destroy()
				}
			}
		}()
	}
	failures := make([]error, len(candidates))
	for range candidates {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case a := <-answers:
			if failures[a.index] = a.err; a.err == nil {
				p.prefer(candidates[a.index : a.index+1])
				a.client.unwatch = context.AfterFunc(ctx, a.client.destroy)
				return a.client, nil
			}
		}
	}
	p.prefer(p.target.nameNodes)
	if len(candidates) < len(p.target.nameNodes) {
		return p.findActive(ctx, p.target.nameNodes, limit)
	}
	return nil, p.target.explainNoActive(failures)
}

func (p *pool) prefer(nodes []nameNode) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.active = nodes
}

// explainNoActive words the failures of all the NameNodes as one.
func (t target) explainNoActive(failures []error) error {
	var states []string
	for i, err := range failures {
		if _, noTicket := errors.AsType[*kerberos.Error](err); noTicket || !isTransient(err) {
			return err // to be put right first
		}
		states = append(states, err.Error())
		if errors.Is(err, errStandby) {
			states[i] = "NameNode " + t.nameNodes[i].address + " is a standby"
		}
	}
	switch {
	case len(failures) > 1:
		return fmt.Errorf("no NameNode in dfs.ha.namenodes.%s is active: %s", t.nameservice, strings.Join(states, "; "))
	case !slices.Contains(failures, errStandby):
		return failures[0]
	case t.nameservice != "" && t.nameservice != t.authority:
		return fmt.Errorf("%s; name its nameservice instead, as in hdfs://%s%s", states[0], t.nameservice, t.root)
	}
	return fmt.Errorf("%s; set HADOOP_CONF_DIR to the cluster's configuration, and name its nameservice (dfs.nameservices) in the URL", states[0])
}

package hdfs

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	gohdfs "github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"
	krbclient "github.com/jcmturner/gokrb5/v8/client"
	krbconfig "github.com/jcmturner/gokrb5/v8/config"

	"logpond/store/hdfs/kerberos"
)

const enableKerberos = "set HADOOP_CONF_DIR to the cluster's configuration, in which hadoop.security.authentication is kerberos"

// protection is one of Hadoop's levels, which ascend alphabetically.
type protection string

const (
	authentication protection = gohdfs.DataTransferProtectionAuthentication
	integrity      protection = gohdfs.DataTransferProtectionIntegrity
	privacy        protection = gohdfs.DataTransferProtectionPrivacy
)

// security is what the Hadoop configuration says of a cluster with Kerberos.
type security struct {
	services map[nameNode]kerberos.Service
	leastRPC protection
}

func (t *target) secure(conf hadoopconf.HadoopConf) (err error) {
	const key = "dfs.namenode.kerberos.principal"
	t.security = &security{services: map[nameNode]kerberos.Service{}}
	for _, node := range t.nameNodes {
		principal := cmp.Or(conf[key+node.suffix], conf[key+"."+t.nameservice], conf[key])
		if principal == "" {
			return fmt.Errorf("the Hadoop configuration asks for Kerberos but does not set %s, as in nn/_HOST@EXAMPLE.COM", key)
		}
		host, _, _ := net.SplitHostPort(node.address)
		t.security.services[node] = kerberos.Service{Principal: principal, Host: host}
	}
	t.security.leastRPC, err = leastProtection(conf, "hadoop.rpc.protection")
	return err
}

// protectTransfers sets the least that a DataNode must offer.
func (t *target) protectTransfers(conf hadoopconf.HadoopConf) error {
	least, err := leastProtection(conf, "dfs.data.transfer.protection")
	switch {
	case err != nil:
		return err
	case strings.EqualFold(conf["dfs.encrypt.data.transfer"], "true"):
		least = privacy
	case t.security != nil:
		// Even if the key is not set, since a secure DataNode on an unprivileged port always wants SASL.
	case least > authentication:
		return fmt.Errorf("dfs.data.transfer.protection asks for %s, which no DataNode gives without Kerberos; remove it, or %s", least, enableKerberos)
	default:
		least = ""
	}
	t.options.DataTransferProtection = string(least)
	return nil
}

// leastProtection returns the lowest of the levels that a key lists.
func leastProtection(conf hadoopconf.HadoopConf, key string) (protection, error) {
	least := privacy
	for _, level := range commaList(strings.ToLower(cmp.Or(conf[key], string(authentication)))) {
		if !slices.Contains([]protection{authentication, integrity, privacy}, protection(level)) {
			return "", fmt.Errorf("%s has %q, which is not authentication, integrity or privacy", key, level)
		}
		least = min(least, protection(level))
	}
	return least, nil
}

func (p *pool) logIn(ctx context.Context, settings Settings) (err error) {
	if p.session, err = kerberos.LogIn(ctx, p.life, settings.Keytab, settings.Principal); err != nil {
		return err
	}
	principal, user := p.session.User(), p.target.options.User
	if user != "" && user != principal[:strings.IndexAny(principal, "/@")] {
		return fmt.Errorf("the URL or hdfs.user names the user %q, but under Kerberos the user is the principal, %s; leave the name out", user, principal)
	}
	// Now, so that a KDC's time is not the NameNodes', and a failover needs no KDC.
	for _, node := range p.target.nameNodes {
		if _, err := p.session.Ticket(ctx, p.target.security.services[node]); isTransient(err) {
			return err
		}
	}
	return nil
}

func (p *pool) connectSecurely(ctx context.Context, node nameNode, limit time.Duration) (*client, error) {
	service := p.target.security.services[node]
	ticket, err := p.session.Ticket(ctx, service)
	if err != nil {
		return nil, err
	}
	c, err := p.handshake(ctx, node, limit, ticket)
	// The library reduces the handshake's errors to text.
	switch text := fmt.Sprint(err); {
	case strings.Contains(text, "unexpected SASL state: SUCCESS"), strings.Contains(text, "kerberos authentication not supported"):
		return nil, mismatch("NameNode " + node.address + " does not use Kerberos, but hadoop.security.authentication is kerberos here; set HADOOP_CONF_DIR to this cluster's configuration")
	case strings.Contains(text, "sasl call failed"):
		p.session.Forget(service)
		return nil, mismatch(fmt.Sprintf("NameNode %s rejects the Kerberos ticket of %s for %s; check dfs.namenode.kerberos.principal, the NameNode's keytab, and the clocks of both machines",
			node.address, p.session.User(), ticket.Service()))
	}
	return c, err
}

// demandsKerberos starts a handshake without credentials, which gets as far as
// needing them only if the NameNode offers Kerberos. The library loses the
// answer to a plain one.
func (p *pool) demandsKerberos(ctx context.Context, node nameNode, limit time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	nobody := krbclient.NewWithPassword("", "", "", krbconfig.New())
	_, lacksCredentials := nobody.IsConfigured()
	c, err := gohdfs.NewClient(gohdfs.ClientOptions{
		Addresses: []string{node.address}, NamenodeDialFunc: dialer{"NameNode", limit, ctx}.dial,
		KerberosClient: nobody, KerberosServicePrincipleName: "none",
	})
	if err == nil {
		c.Close()
	}
	return err != nil && strings.HasSuffix(err.Error(), lacksCredentials.Error())
}

package main

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"logpond/collector"
	"logpond/collector/forward"
)

// forwardConfig sends a collector's logs to other Logponds.
type forwardConfig struct {
	To    []string `mapstructure:"to"`
	TLSCA string   `mapstructure:"tls_ca"`
}

// client returns nil if there is no one to forward to.
func (f forwardConfig) client(cmd *cobra.Command, log *slog.Logger) (collector.Receiver, error) {
	addresses := commaList(f.To)
	if len(addresses) == 0 {
		return nil, nil
	}
	if cmd.Name() == "serve" {
		return nil, errors.New("serve needs the warehouse, so it cannot forward: run collect, or leave forward.to out")
	}
	o := forward.Options{Token: cmp.Or(os.Getenv("LOGPOND_FORWARD_TOKEN"), os.Getenv("LOGPOND_TOKEN")), Logger: log}
	for i, address := range addresses {
		// The address is not quoted, since it may hold a password.
		u, err := url.Parse(address)
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || strings.ContainsAny(address, "?#") {
			return nil, fmt.Errorf("forward.to[%d] must be a URL such as https://receiver:8470, with no password or query", i)
		}
		if host := u.Hostname(); u.Scheme == "http" && host != "localhost" && !net.ParseIP(host).IsLoopback() {
			log.Warn("the token and logs cross the network in plain text; give the receiver a certificate, and use https", "receiver", address)
		}
		o.Receivers = append(o.Receivers, u)
	}
	if o.Token == "" {
		return nil, errors.New("forwarding needs LOGPOND_FORWARD_TOKEN: the receivers' LOGPOND_INGEST_TOKEN")
	}
	if f.TLSCA != "" {
		certificates, err := os.ReadFile(f.TLSCA)
		if err != nil {
			return nil, fmt.Errorf("forward.tls_ca: %w", err)
		}
		if o.Roots = x509.NewCertPool(); !o.Roots.AppendCertsFromPEM(certificates) {
			return nil, fmt.Errorf("forward.tls_ca: %s has no certificate in PEM form", f.TLSCA)
		}
	}
	return forward.NewClient(o), nil
}

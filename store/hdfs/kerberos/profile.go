package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/config"
)

// profile is krb5.conf, by keys such as "realms EXAMPLE.COM kdc". The library's
// own parser follows no include, and fails on settings that distributions ship.
type profile map[string][]string

// maxIncludeDepth ends a cycle of includes.
const maxIncludeDepth = 8

var (
	includeLine = regexp.MustCompile(`^(include|includedir)\s+(.+)$`)
	// includedName is MIT's rule for the files of an includedir, which leaves out backups.
	includedName = regexp.MustCompile(`^([\w-]+|[^.].*\.conf)$`)
)

func readProfile() (profile, error) {
	p, paths := profile{}, cmp.Or(os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf")
	found := false
	for _, path := range filepath.SplitList(paths) {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		found = true
		if err := p.read(path, 0); err != nil {
			return nil, failure("cannot read %s (KRB5_CONFIG): %v", path, err)
		}
	}
	if !found {
		return nil, failure("there is no %s; set KRB5_CONFIG to the cluster's krb5.conf", paths)
	}
	return p, nil
}

func (p profile) read(path string, depth int) error {
	if depth > maxIncludeDepth {
		return fmt.Errorf("%s includes itself", path)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var scope []string // the section, and the braces that are open
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(line)
		key, value, isRelation := strings.Cut(line, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		switch include := includeLine.FindStringSubmatch(line); {
		case line == "" || line[0] == '#' || line[0] == ';':
		case include != nil && include[1] == "include":
			err = p.read(include[2], depth+1)
		case include != nil:
			err = p.readFolder(include[2], depth+1)
		case line[0] == '[':
			section, _, _ := strings.Cut(line[1:], "]")
			scope = []string{section}
		case line[0] == '}' && len(scope) > 1:
			scope = scope[:len(scope)-1]
		case isRelation && (value == "" || value[0] == '{'): // the brace may be on the next line
			scope = append(scope, key)
		case isRelation:
			key = strings.Join(scope, " ") + " " + key
			p[key] = append(p[key], strings.Trim(value, `"`))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p profile) readFolder(folder string, depth int) error {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if err == nil && !entry.IsDir() && includedName.MatchString(entry.Name()) {
			err = p.read(filepath.Join(folder, entry.Name()), depth)
		}
	}
	return err
}

// setting returns a key of [libdefaults]. The first value wins.
func (p profile) setting(key string) string { return cmp.Or(p["libdefaults "+key]...) }

// libraryConfig returns the settings that bear on asking a KDC for tickets.
func (p profile) libraryConfig() (*config.Config, error) {
	const strongTypes = "aes256-cts-hmac-sha1-96 aes128-cts-hmac-sha1-96 aes256-cts-hmac-sha384-192 aes128-cts-hmac-sha256-128"
	text := "[libdefaults]\ndns_lookup_kdc = true\ndefault_tkt_enctypes = " + strongTypes + "\ndefault_tgs_enctypes = " + strongTypes + "\n"
	for _, key := range []string{"default_realm", "dns_lookup_kdc", "udp_preference_limit", "clockskew", "ticket_lifetime"} {
		if value := p.setting(key); value != "" {
			text += key + " = " + value + "\n"
		}
	}
	conf, err := config.NewFromString(text)
	if err != nil {
		return nil, failure("krb5.conf (KRB5_CONFIG): %v", err)
	}
	for key, values := range p {
		switch parts := strings.Fields(key); {
		case len(parts) == 2 && parts[0] == "domain_realm":
			conf.DomainRealm[strings.ToLower(parts[1])] = values[0]
		case len(parts) == 3 && parts[0] == "realms" && parts[2] == "kdc":
			realm := config.Realm{Realm: parts[1], KDC: slices.Clone(values)}
			for i, value := range values {
				realm.KDC[i] = kdcAddress(value)
			}
			conf.Realms = append(conf.Realms, realm)
		}
	}
	return conf, nil
}

func kdcAddress(value string) string {
	address, _, _ := strings.Cut(value, " ") // a comment may follow
	address = strings.TrimPrefix(strings.TrimPrefix(address, "tcp/"), "udp/")
	if _, _, err := net.SplitHostPort(address); err != nil {
		return net.JoinHostPort(strings.Trim(address, "[]"), "88")
	}
	return address
}

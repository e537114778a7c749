package kerberos

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/keytab"
)

// source is a keytab or a ticket cache. It is read anew each time, since both
// are replaced under running programs.
type source struct {
	isKeytab bool
	name     string // a path, or TYPE:rest
	setting  string // that named it
}

func chooseSource(keytab string, p profile) source {
	if keytab != "" {
		return source{true, keytab, "hdfs.keytab"}
	}
	if name := os.Getenv("KRB5_CLIENT_KTNAME"); name != "" {
		return source{true, name, "KRB5_CLIENT_KTNAME"}
	}
	if name := os.Getenv("KRB5CCNAME"); name != "" {
		return source{false, name, "KRB5CCNAME"}
	}
	uid := strconv.Itoa(os.Getuid())
	tokens := strings.NewReplacer("%{uid}", uid, "%{USERID}", uid, "%{euid}", strconv.Itoa(os.Geteuid()), "%{TEMP}", os.TempDir())
	if name := p.setting("default_ccache_name"); name != "" {
		return source{false, tokens.Replace(name), "default_ccache_name in krb5.conf"}
	}
	return source{false, "/tmp/krb5cc_" + uid, "KRB5CCNAME is not set"}
}

func (s source) String() string {
	if s.isKeytab {
		return "the keytab " + s.name + " (" + s.setting + ")"
	}
	return "the ticket cache " + s.name + " (" + s.setting + ")"
}

// readKeytab returns the newest keys of the first principal that is wanted.
func (s source) readKeytab(wanted principal) (*keytab.Keytab, principal, error) {
	data, err := os.ReadFile(strings.TrimPrefix(strings.TrimPrefix(s.name, "FILE:"), "WRFILE:"))
	if err != nil {
		return nil, wanted, failure("cannot read %s: %v", s, errors.Unwrap(err))
	}
	all := keytab.New()
	if !parses(all.Unmarshal, data) || len(all.Entries) == 0 {
		return nil, wanted, failure("%s is damaged, or is no keytab", s)
	}
	var chosen principal
	var others []string
	newest := keytab.New()
	for _, entry := range all.Entries {
		owner := principal{strings.Join(entry.Principal.Components, "/"), entry.Principal.Realm}
		switch {
		case !wanted.admits(owner):
			others = append(others, owner.String())
		case len(newest.Entries) == 0, owner == chosen && entry.KVNO > newest.Entries[0].KVNO:
			chosen, newest.Entries = owner, append(newest.Entries[:0], entry)
		case owner == chosen && entry.KVNO == newest.Entries[0].KVNO:
			newest.Entries = append(newest.Entries, entry)
		}
	}
	if len(newest.Entries) == 0 {
		slices.Sort(others)
		return nil, wanted, failure("%s has no key for %s, only for %s; check hdfs.principal", s, wanted, strings.Join(slices.Compact(others), ", "))
	}
	return newest, chosen, nil
}

// readCache returns the ticket-granting ticket, even if it has expired.
func (s source) readCache(wanted principal) (*Ticket, error) {
	path, err := s.cachePath()
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	noTicket := failure("no ticket in %s; run kinit, or set hdfs.keytab", s)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, noTicket
	} else if err != nil {
		return nil, failure("cannot read %s: %v", s, errors.Unwrap(err))
	}
	var cache credentials.CCache
	if !parses(cache.Unmarshal, data) {
		return nil, failure("%s is damaged, or is no ticket cache; run kinit", s)
	}
	owner := principal{cache.GetClientPrincipalName().PrincipalNameString(), cache.GetClientRealm()}
	if !wanted.admits(owner) {
		return nil, failure("%s belongs to %s; run kinit %s, or check hdfs.principal", s, owner, wanted)
	}
	entry, found := cache.GetEntry(ticketGranting(owner.realm, owner.realm).libraryName())
	if !found {
		return nil, noTicket
	}
	t := &Ticket{client: owner, key: entry.Key, start: entry.StartTime, end: entry.EndTime, renewUntil: entry.RenewTill}
	if t.start.Before(entry.AuthTime) { // it is optional
		t.start = entry.AuthTime
	}
	if !parses(t.sealed.Unmarshal, entry.Ticket) {
		return nil, noTicket
	}
	return t, nil
}

func (s source) cachePath() (string, error) {
	kind, rest, typed := strings.Cut(s.name, ":")
	switch {
	case !typed || strings.Contains(kind, "/"):
		return s.name, nil
	case kind == "FILE":
		return rest, nil
	case kind == "DIR" && strings.HasPrefix(rest, ":"):
		return rest[1:], nil
	case kind == "DIR":
		primary, _ := os.ReadFile(filepath.Join(rest, "primary"))
		return filepath.Join(rest, cmp.Or(strings.TrimSpace(string(primary)), "tkt")), nil
	}
	return "", failure("%s is not a file, which is all that Logpond can read; set KRB5CCNAME=FILE:/some/path and run kinit again, or set hdfs.keytab", s)
}

// parses hides the library's errors, which quote keys, and its panics on a file
// that kinit has only half written.
func parses(unmarshal func([]byte) error, data []byte) (ok bool) {
	defer func() { _ = recover() }()
	return unmarshal(slices.Clip(data)) == nil
}

// refresh returns a ticket-granting ticket to follow held, which may be nil.
func (s source) refresh(ctx context.Context, k kdcs, wanted principal, held *Ticket) (*Ticket, error) {
	if s.isKeytab {
		keys, owner, err := s.readKeytab(wanted)
		if err != nil {
			return nil, err
		}
		return k.logIn(ctx, owner, keys)
	}
	best, err := s.readCache(wanted)
	if held.isValid() && (err != nil || held.end.After(best.end)) {
		best = held
	} else if err != nil {
		return nil, err
	}
	if !best.isValid() {
		return nil, failure("the ticket of %s in %s expired at %s; run kinit, or set hdfs.keytab", best.client, s, best.end.UTC().Format(time.RFC3339))
	}
	if best.isDue() && best.renewUntil.After(best.end) {
		// While it is valid, a failure only means trying again later.
		if renewed, err := k.renew(ctx, best); err == nil {
			return renewed, nil
		}
	}
	return best, nil
}

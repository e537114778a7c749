// Package kerberos keeps valid tickets for a few services, from a keytab or a
// ticket cache, for as long as a program runs. It replaces each at half its
// life, so a KDC may be away for the other half. It writes no file, and its
// errors name the setting to check and quote no key.
package kerberos

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// Session is one user's tickets. It is safe for concurrent use.
type Session struct {
	kdcs kdcs
	user principal

	asking   *semaphore.Weighted // held while a KDC is asked; guards granting
	granting *Ticket

	mu      sync.Mutex // never held while waiting, so that a valid ticket is always at hand
	tickets map[Service]*Ticket
}

// Service is a server: its principal, in which _HOST stands for its Host.
type Service struct{ Principal, Host string }

// LogIn starts a session, which stays fresh until life ends. Without a keytab
// it turns to $KRB5_CLIENT_KTNAME, and then to the ticket cache. Without a user
// it takes the first that it finds there, and keeps to that one.
func LogIn(ctx, life context.Context, keytab, user string) (*Session, error) {
	p, err := readProfile()
	if err != nil {
		return nil, err
	}
	conf, err := p.libraryConfig()
	if err != nil {
		return nil, err
	}
	s := &Session{kdcs: kdcs{conf, chooseSource(keytab, p)}, user: parsePrincipal(user), asking: semaphore.NewWeighted(1), tickets: map[Service]*Ticket{}}
	if s.granting, err = s.kdcs.from.refresh(ctx, s.kdcs, s.user, nil); err != nil {
		return nil, err
	}
	s.user = s.granting.client
	go s.keepFresh(life)
	return s, nil
}

// User is the principal that is logged in, with its realm.
func (s *Session) User() string { return s.user.String() }

// Ticket returns a valid ticket for a service.
func (s *Session) Ticket(ctx context.Context, service Service) (*Ticket, error) {
	if t := s.held()[service]; t.isValid() {
		return t, nil
	}
	if err := s.asking.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.asking.Release(1)
	if t := s.held()[service]; t.isValid() {
		return t, nil
	}
	if err := s.refreshGranting(ctx); err != nil && !s.granting.isValid() {
		return nil, err
	}
	return s.fetch(ctx, service)
}

// Forget drops a ticket that its service has rejected, as after a change of its key.
func (s *Session) Forget(service Service) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.tickets, service)
}

func (s *Session) held() map[Service]*Ticket {
	s.mu.Lock()
	defer s.mu.Unlock()
	return maps.Clone(s.tickets)
}

func (s *Session) refreshGranting(ctx context.Context) error {
	if !s.granting.isDue() {
		return nil
	}
	fresh, err := s.kdcs.from.refresh(ctx, s.kdcs, s.user, s.granting)
	if err == nil {
		s.granting = fresh
	}
	return err
}

// fetch takes the host as it is written, and failing that by its canonical name.
func (s *Session) fetch(ctx context.Context, service Service) (*Ticket, error) {
	host, hasHost := service.Host, strings.Contains(service.Principal, "/"+anyHost)
	if hasHost && net.ParseIP(host) != nil {
		host = canonicalName(ctx, host)
	}
	t, err := s.kdcs.serviceTicket(ctx, s.granting, s.resolve(service.Principal, host))
	if refusal, ok := errors.AsType[*Error](err); ok && refusal.code == unknownService && hasHost {
		if canonical := canonicalName(ctx, host); canonical != host {
			t, err = s.kdcs.serviceTicket(ctx, s.granting, s.resolve(service.Principal, canonical))
		}
	}
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tickets[service] = t
	return t, nil
}

func (s *Session) resolve(pattern, host string) principal {
	host = strings.ToLower(host)
	p := parsePrincipal(strings.Replace(pattern, "/"+anyHost, "/"+host, 1))
	p.realm = cmp.Or(p.realm, s.kdcs.conf.ResolveRealm(host), s.kdcs.conf.LibDefaults.DefaultRealm, s.user.realm)
	return p
}

// keepFresh works even while no ticket is needed, as one that has expired
// cannot be renewed. Its failures come to light in Ticket, once they matter.
func (s *Session) keepFresh(life context.Context) {
	for s.asking.Acquire(life, 1) == nil {
		_ = s.refreshGranting(life)
		for service, t := range s.held() {
			if t.isDue() && s.granting.isValid() && s.granting.end.After(t.end) {
				_, _ = s.fetch(life, service)
			}
		}
		pause := min(max(s.granting.end.Sub(s.granting.start)/16, 100*time.Millisecond), time.Minute)
		s.asking.Release(1)
		select {
		case <-life.Done():
		case <-time.After(pause):
		}
	}
}

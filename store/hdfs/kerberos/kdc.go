package kerberos

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/krberror"
	"github.com/jcmturner/gokrb5/v8/messages"
)

const (
	// headStart is how long one KDC is waited for before the next is asked too.
	headStart = time.Second
	// patience is how long the last one is waited for.
	patience = 4 * time.Second
)

// kdcs gets tickets from the KDCs of a configuration.
type kdcs struct {
	conf *config.Config
	from source // for messages
}

func (k kdcs) logIn(ctx context.Context, user principal, keys *keytab.Keytab) (*Ticket, error) {
	return k.ask(ctx, user, ticketGranting(user.realm, user.realm), func(conf *config.Config) (messages.KDCRepFields, error) {
		request, err := messages.NewASReqForTGT(user.realm, conf, user.libraryName())
		if err != nil {
			return messages.KDCRepFields{}, err
		}
		// The KDC answers in the first type that it has a key of.
		var held, others []int32
		for _, keyType := range request.ReqBody.EType {
			if _, _, err := keys.GetEncryptionKey(user.libraryName(), user.realm, 0, keyType); err == nil {
				held = append(held, keyType)
			} else {
				others = append(others, keyType)
			}
		}
		if len(held) == 0 {
			return messages.KDCRepFields{}, errors.New("it has no AES key")
		}
		request.ReqBody.EType = slices.Concat(held, others)
		// Active Directory does not negotiate FAST.
		reply, err := client.NewWithKeytab(user.name, user.realm, keys, conf, client.DisablePAFXFAST(true)).ASExchange(user.realm, request, 0)
		return reply.KDCRepFields, err
	})
}

func (k kdcs) renew(ctx context.Context, granting *Ticket) (*Ticket, error) {
	return k.exchange(ctx, granting, ticketGranting(granting.client.realm, granting.client.realm), true)
}

func (k kdcs) serviceTicket(ctx context.Context, granting *Ticket, service principal) (_ *Ticket, err error) {
	if home := granting.client.realm; service.realm != home {
		if granting, err = k.exchange(ctx, granting, ticketGranting(service.realm, home), false); err != nil {
			return nil, err
		}
	}
	return k.exchange(ctx, granting, service, false)
}

func (k kdcs) exchange(ctx context.Context, granting *Ticket, service principal, renewal bool) (*Ticket, error) {
	user := granting.client
	return k.ask(ctx, user, service, func(conf *config.Config) (messages.KDCRepFields, error) {
		asker := client.NewWithKeytab(user.name, user.realm, keytab.New(), conf)
		defer asker.Destroy() // a referral starts a goroutine
		_, reply, err := asker.TGSREQGenerateAndExchange(service.libraryName(), service.realm, granting.sealed, granting.key, renewal)
		return reply.KDCRepFields, err
	})
}

// ask runs an exchange with the KDCs of a service's realm until one answers. The
// library alone takes no context, and waits 5 s or more for each that is silent.
func (k kdcs) ask(ctx context.Context, user, service principal, exchange func(*config.Config) (messages.KDCRepFields, error)) (*Ticket, error) {
	addresses := k.addresses(service.realm)
	if len(addresses) == 0 {
		return nil, &Error{MayPass: k.conf.LibDefaults.DNSLookupKDC, text: "no KDC is known for the realm " + service.realm + "; name one in krb5.conf (KRB5_CONFIG)"}
	}
	type answer struct {
		reply messages.KDCRepFields
		err   error
	}
	unasked, cause := k.routes(service.realm, addresses), "no answer"
	answers := make(chan answer, len(unasked))
	for pending := 0; pending > 0 || len(unasked) > 0; {
		if len(unasked) > 0 {
			conf := unasked[0]
			unasked = unasked[1:]
			pending++
			go func() {
				reply, err := exchange(conf)
				answers <- answer{reply, err}
			}()
		}
		wait := headStart
		if len(unasked) == 0 {
			wait = patience
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(wait):
			if len(unasked) == 0 {
				pending = 0
			}
		case a := <-answers:
			pending--
			if a.err == nil {
				return ticketFrom(user, a.reply), nil
			}
			if problem, _ := errors.AsType[krberror.Krberror](a.err); problem.RootCause == krberror.NetworkingError {
				cause = strings.Trim(a.err.Error()[strings.LastIndex(a.err.Error(), ": ")+1:], " ()")
			} else if refusal := explain(a.err, user, service, k.from); refusal.code == unavailable {
				cause = unavailable
			} else {
				return nil, refusal
			}
		}
	}
	unreachable := failure("cannot reach the KDC of %s at %s: %s; check that it is running, and kdc in krb5.conf (KRB5_CONFIG)", service.realm, strings.Join(addresses, " or "), cause)
	unreachable.MayPass = true
	return nil, unreachable
}

// addresses returns a realm's KDCs in the order of krb5.conf, or else of DNS.
func (k kdcs) addresses(realm string) (addresses []string) {
	for _, listed := range k.conf.Realms {
		if listed.Realm == realm {
			return listed.KDC
		}
	}
	_, byRank, _ := k.conf.GetKDCs(realm, true)
	for _, rank := range slices.Sorted(maps.Keys(byRank)) {
		addresses = append(addresses, byRank[rank])
	}
	return addresses
}

// routes returns a configuration for each KDC over TCP, and then for each over
// UDP unless krb5.conf rules that out. A firewall may drop either.
func (k kdcs) routes(realm string, addresses []string) (routes []*config.Config) {
	const overTCP, overUDP = 1, math.MaxInt // as udp_preference_limit
	limits := []int{overTCP}
	if k.conf.LibDefaults.UDPPreferenceLimit > overTCP {
		limits = append(limits, overUDP)
	}
	for _, limit := range limits {
		for _, address := range addresses {
			conf := k.withOnly(realm, address)
			conf.LibDefaults.UDPPreferenceLimit = limit
			routes = append(routes, conf)
		}
	}
	return routes
}

// withOnly returns a deep enough copy: the library shuffles the KDCs in place.
func (k kdcs) withOnly(realm, address string) *config.Config {
	conf := *k.conf
	conf.Realms = []config.Realm{{Realm: realm, KDC: []string{address}}}
	for _, other := range k.conf.Realms {
		if other.Realm != realm {
			conf.Realms = append(conf.Realms, config.Realm{Realm: other.Realm, KDC: slices.Clone(other.KDC)})
		}
	}
	return &conf
}

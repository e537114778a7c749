package kerberos

import (
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/credentials"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"
)

// Ticket proves who the user is to one service.
type Ticket struct {
	client                 principal
	sealed                 messages.Ticket
	key                    types.EncryptionKey
	start, end, renewUntil time.Time
}

func ticketFrom(client principal, reply messages.KDCRepFields) *Ticket {
	part := reply.DecryptedEncPart
	return &Ticket{client: client, sealed: reply.Ticket, key: part.Key, start: time.Now(), end: part.EndTime, renewUntil: part.RenewTill}
}

func (t *Ticket) isValid() bool { return t != nil && time.Now().Before(t.end) }

// isDue reports that half its life is over. The other half is how long a KDC may be away.
func (t *Ticket) isDue() bool { return t == nil || time.Until(t.end) < t.end.Sub(t.start)/2 }

// Service is the name, without the realm, of the principal that it is for.
func (t *Ticket) Service() string { return t.sealed.SName.PrincipalNameString() }

// Key is the key that the user and the service share.
func (t *Ticket) Key() types.EncryptionKey { return t.key }

// Client returns a client of the library that has only this ticket, and so
// never turns to a KDC, where nothing could interrupt it.
func (t *Ticket) Client() (*client.Client, error) {
	sealed, err := t.sealed.Marshal()
	if err != nil {
		return nil, err
	}
	entry := &credentials.Credential{Ticket: sealed, Key: t.key, EndTime: t.end.Add(time.Hour)}
	// The library wants a ticket-granting ticket, but files each ticket under its real name too.
	entry.Server.PrincipalName = ticketGranting(t.client.realm, t.client.realm).libraryName()
	cache := &credentials.CCache{Credentials: []*credentials.Credential{entry}}
	cache.DefaultPrincipal.PrincipalName, cache.DefaultPrincipal.Realm = t.client.libraryName(), t.client.realm
	return client.NewFromCCache(cache, config.New())
}

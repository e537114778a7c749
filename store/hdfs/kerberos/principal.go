package kerberos

import (
	"context"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/types"
)

// anyHost stands for a machine's name in Hadoop's principals.
const anyHost = "_HOST"

// principal is name@realm. One from a setting may lack either part.
type principal struct{ name, realm string }

func parsePrincipal(text string) principal {
	name, realm, _ := strings.Cut(text, "@")
	return principal{name, realm}
}

func ticketGranting(forRealm, inRealm string) principal {
	return principal{"krbtgt/" + forRealm, inRealm}
}

func (p principal) isTicketGranting() bool { return strings.HasPrefix(p.name, "krbtgt/") }

func (p principal) String() string { return strings.TrimSuffix(p.name+"@"+p.realm, "@") }

func (p principal) libraryName() types.PrincipalName {
	return types.NewPrincipalName(nametype.KRB_NT_PRINCIPAL, p.name)
}

// admits reports whether actual is what a setting asks for. _HOST is this
// machine, whose name may lack the domain that the principal has.
func (p principal) admits(actual principal) bool {
	if p.realm != "" && p.realm != actual.realm {
		return false
	}
	if service, ok := strings.CutSuffix(p.name, "/"+anyHost); ok {
		host, _ := os.Hostname()
		return strings.HasPrefix(actual.name+".", service+"/"+strings.ToLower(host)+".")
	}
	return p.name == "" || p.name == actual.name
}

// canonicalName is the name that Hadoop puts for _HOST, or else the host itself.
func canonicalName(ctx context.Context, host string) string {
	addresses, _ := net.DefaultResolver.LookupHost(ctx, host)
	for _, address := range addresses {
		names, _ := net.DefaultResolver.LookupAddr(ctx, address)
		for _, name := range names {
			// Whoever owns an address can give it any name.
			if confirmed, _ := net.DefaultResolver.LookupHost(ctx, name); slices.Contains(confirmed, address) {
				return strings.TrimSuffix(name, ".")
			}
		}
	}
	return host
}

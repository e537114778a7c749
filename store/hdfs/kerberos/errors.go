package kerberos

import (
	"fmt"
	"regexp"
	"strings"
)

// Error is a failure to get a ticket. It wraps nothing, so that a missing
// keytab cannot pass for a missing file of the warehouse.
type Error struct {
	// MayPass is set if no KDC answered.
	MayPass bool
	code    string // the KDC's, if it refused
	text    string
}

func (e *Error) Error() string { return "Kerberos: " + e.text }

func failure(format string, args ...any) *Error { return &Error{text: fmt.Sprintf(format, args...)} }

const unknownService, unavailable = "KDC_ERR_S_PRINCIPAL_UNKNOWN", "KDC_ERR_SVC_UNAVAILABLE"

// The library reduces a KDC's answer to text.
var errorCode = regexp.MustCompile(`\b(KDC|KRB_AP|KRB)_ERR_[A-Z_]+`)

// explain words the failure of an exchange in which a KDC answered.
func explain(err error, client, service principal, from source) *Error {
	code, text := errorCode.FindString(err.Error()), err.Error()
	var e *Error
	switch {
	case code == "KRB_AP_ERR_SKEW", code == "KRB_AP_ERR_TKT_NYV", code == "KDC_ERR_NEVER_VALID", strings.Contains(text, "clock skew"):
		e = failure("clock skew: this machine's time and the KDC's differ by more than clockskew in krb5.conf allows; synchronise them")
	case code == "KDC_ERR_C_PRINCIPAL_UNKNOWN":
		e = failure("the KDC does not know %s, from %s; check hdfs.principal", client, from)
	case code == unknownService:
		e = failure("the KDC does not know %s; check dfs.namenode.kerberos.principal", service)
	case code == "KDC_ERR_PREAUTH_FAILED", service.isTicketGranting() && strings.Contains(text, "AS_REP is not valid"):
		e = failure("the key of %s in %s is not the KDC's; export the keytab again", client, from)
	case code != "":
		_, detail, _ := strings.Cut(text, code)
		e = failure("the KDC refused %s, from %s, a ticket for %s: %s", client, from, service, code+detail)
	default:
		e = failure("no ticket for %s with %s: %s", service, from, text)
	}
	e.code = code
	return e
}

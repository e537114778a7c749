package kerberos

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/errorcode"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"
)

func keytabOfAnn(t *testing.T) (*keytab.Keytab, []byte) {
	keys := keytab.New()
	must(t, keys.AddEntry("ann", "R", "password", time.Now(), 1, etypeID.AES256_CTS_HMAC_SHA1_96))
	data, err := keys.Marshal()
	must(t, err)
	return keys, data
}

// refusingKDC answers with an error code over tcp or udp, and is silent on the other.
func refusingKDC(t *testing.T, network string, code int32) (address string) {
	refusal := messages.NewKRBError(ticketGranting("R", "R").libraryName(), "R", code, "")
	reply, err := refusal.Marshal()
	must(t, err)
	tcp, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { tcp.Close() })
	udp, err := net.ListenPacket("udp", tcp.Addr().String())
	if err != nil { // the number is taken
		return refusingKDC(t, network, code)
	}
	t.Cleanup(func() { udp.Close() })
	go func() {
		for network == "udp" {
			_, client, err := udp.ReadFrom(make([]byte, 4096))
			if err != nil {
				return
			}
			_, _ = udp.WriteTo(reply, client)
		}
		for {
			client, err := tcp.Accept()
			if err != nil {
				return
			}
			_, _ = client.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(reply))), reply...))
			_, _ = io.Copy(io.Discard, client)
			client.Close()
		}
	}()
	return tcp.Addr().String()
}

func TestAnyKDCThatCanAnswerIsHeard(t *testing.T) {
	dir := t.TempDir()
	_, keys := keytabOfAnn(t)
	const unknown = errorcode.KDC_ERR_C_PRINCIPAL_UNKNOWN
	for name, addresses := range map[string][]string{
		"a firewall drops UDP":     {refusingKDC(t, "tcp", unknown)},
		"a firewall drops TCP":     {refusingKDC(t, "udp", unknown)},
		"the first is unavailable": {refusingKDC(t, "tcp", errorcode.KDC_ERR_SVC_UNAVAILABLE), refusingKDC(t, "tcp", unknown)},
	} {
		t.Setenv("KRB5_CONFIG", write(t, dir, "krb5.conf", fmt.Sprintf("[realms]\nR = {\nkdc = %s\n}", strings.Join(addresses, "\nkdc = "))))
		_, err := LogIn(t.Context(), t.Context(), write(t, dir, "keytab", string(keys)), "")
		if err == nil || !strings.Contains(err.Error(), "the KDC does not know ann@R") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

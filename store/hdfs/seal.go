package hdfs

import (
	"encoding/binary"
	"fmt"
	"net"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/jcmturner/gokrb5/v8/crypto"
	"github.com/jcmturner/gokrb5/v8/gssapi"
	"github.com/jcmturner/gokrb5/v8/iana/keyusage"
	"github.com/jcmturner/gokrb5/v8/types"
	"google.golang.org/protobuf/encoding/protowire"

	"logpond/store/hdfs/kerberos"
)

// protect holds a new client to hadoop.rpc.protection. The library takes any
// level that the NameNode offers, and applies it only to the replies.
func (s *security) protect(c *client, socket *sealedConnection, ticket *kerberos.Ticket) error {
	level, err := c.negotiatedProtection()
	if err != nil {
		return err
	}
	if level < s.leastRPC {
		return mismatch(fmt.Sprintf("the NameNode offers only %s, but hadoop.rpc.protection asks for %s", level, s.leastRPC))
	}
	if level > authentication {
		socket.sealer.Store(&sealer{key: ticket.Key(), encrypt: level == privacy})
	}
	return nil
}

func (c *client) negotiatedProtection() (protection, error) {
	transport := c.nameNodeField().Elem().FieldByName("transport")
	if transport.Kind() != reflect.Interface {
		return "", errLibraryChanged
	}
	switch encrypts := transport.Elem().Elem().FieldByName("privacy"); {
	case !encrypts.IsValid():
		return authentication, nil
	case encrypts.Bool():
		return privacy, nil
	}
	return integrity, nil
}

// sealedConnection signs or encrypts requests once it has a sealer. The library
// writes one whole request at a time.
type sealedConnection struct {
	net.Conn
	sealer atomic.Pointer[sealer]
}

func (c *sealedConnection) Write(request []byte) (int, error) {
	sealer := c.sealer.Load()
	if sealer == nil {
		return c.Conn.Write(request)
	}
	token, err := sealer.wrap(request)
	if err != nil {
		return 0, err
	}
	if _, err := c.Conn.Write(saslPacket(token)); err != nil {
		return 0, err
	}
	return len(request), nil
}

type sealer struct {
	key      types.EncryptionKey
	encrypt  bool
	sequence uint64
}

// wrap makes a Wrap token, as in section 4.2.6.2 of RFC 4121.
func (s *sealer) wrap(data []byte) ([]byte, error) {
	s.sequence++
	cipher, err := crypto.GetEtype(s.key.KeyType)
	if err != nil {
		return nil, err
	}
	if s.encrypt {
		const sealed = 2
		header := binary.BigEndian.AppendUint64([]byte{5, 4, sealed, gssapi.FillerByte, 0, 0, 0, 0}, s.sequence)
		_, encrypted, err := cipher.EncryptMessage(s.key.KeyValue, slices.Concat(data, header), keyusage.GSSAPI_INITIATOR_SEAL)
		return append(header, encrypted...), err
	}
	token := gssapi.WrapToken{EC: uint16(cipher.GetHMACBitLength() / 8), SndSeqNum: s.sequence, Payload: data}
	if err := token.SetCheckSum(s.key, keyusage.GSSAPI_INITIATOR_SEAL); err != nil {
		return nil, err
	}
	return token.Marshal()
}

// saslPacket frames a token as RpcHeader.proto has it: a RpcRequestHeaderProto,
// and a RpcSaslProto.
func saslPacket(token []byte) []byte {
	const (
		rpcKind, rpcOp, callID, clientID, state, tokenField = 1, 2, 3, 4, 2, 3 // field numbers
		protocolBuffer, finalPacket, saslCall, wrap         = 2, 0, -33, 5
	)
	number := func(field protowire.Number, value uint64) []byte {
		return protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.VarintType), value)
	}
	bytes := func(field protowire.Number, value []byte) []byte {
		return protowire.AppendBytes(protowire.AppendTag(nil, field, protowire.BytesType), value)
	}
	header := slices.Concat(number(rpcKind, protocolBuffer), number(rpcOp, finalPacket), number(callID, protowire.EncodeZigZag(saslCall)), bytes(clientID, nil))
	body := slices.Concat(number(state, wrap), bytes(tokenField, token))
	packet := protowire.AppendBytes(protowire.AppendBytes(nil, header), body)
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(packet))), packet...)
}

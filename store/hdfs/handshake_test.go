package hdfs

import (
	"encoding/binary"
	"io"
	"net"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
)

// refusingNameNode answers the first call of one connection with a Java exception.
func refusingNameNode(t *testing.T, class, text string) nameNode {
	const callID, status, exceptionClass, errorMessage = 1, 2, 4, 5 // fields of RpcResponseHeaderProto
	var header []byte
	for _, field := range []protowire.Number{callID, status} {
		header = protowire.AppendVarint(protowire.AppendTag(header, field, protowire.VarintType), 1)
	}
	header = protowire.AppendString(protowire.AppendTag(header, exceptionClass, protowire.BytesType), class)
	header = protowire.AppendString(protowire.AppendTag(header, errorMessage, protowire.BytesType), text)
	reply := protowire.AppendBytes(nil, header)

	listener := listen(t)
	go func() {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		defer client.Close()
		_, _ = (&net.Buffers{binary.BigEndian.AppendUint32(nil, uint32(len(reply))), reply}).WriteTo(client)
		_, _ = io.Copy(io.Discard, client)
	}()
	return nameNode{address: listener.Addr().String()}
}

func TestOnlySafeModeProvesARefusingNameNodeActive(t *testing.T) {
	const retriable, safeMode = "org.apache.hadoop.ipc.RetriableException", "org.apache.hadoop.hdfs.server.namenode.SafeModeException"
	for _, c := range []struct {
		class, text string
		active      bool
	}{
		{safeMode, "Cannot renew lease for x. Name node is in safe mode.", true},
		{retriable, safeMode + ": Cannot renew lease for x. Name node is in safe mode.", true},
		// A standby gives these two before it looks at its state.
		{retriable, "NameNode still not started", false},
		{retriable, "Server too busy", false},
		{"org.apache.hadoop.ipc.StandbyException", "Operation category WRITE is not supported in state observer", false},
	} {
		target, err := parseTarget("hdfs://me@nn/", Settings{}, nil)
		must(t, err)
		p := newPool(target, defaultLimits.stall)
		_, err = p.handshake(t.Context(), refusingNameNode(t, c.class, c.text), defaultLimits.stall, nil)
		if p.close(); (err == nil) != c.active || err != nil && !isTransient(err) {
			t.Errorf("%s: got %v", c.text, err)
		}
	}
}

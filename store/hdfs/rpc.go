package hdfs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"reflect"
	"strings"
	"syscall"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
)

// rename moves a file atomically. Without overwrite it fails with fs.ErrExist
// if the target exists, which the library's Rename cannot do.
func (c *client) rename(from, to string, overwrite bool) error {
	return c.call("rename2", func(request message) {
		request.set("src", protoreflect.ValueOfString(from))
		request.set("dst", protoreflect.ValueOfString(to))
		request.set("overwriteDest", protoreflect.ValueOfBool(overwrite))
	})
}

// mkdirs makes a folder and its missing parents in one round trip; the
// library's MkdirAll takes two. Existing folders keep their mode.
func (c *client) mkdirs(folder string, mode fs.FileMode) error {
	err := c.call("mkdirs", func(request message) {
		request.set("src", protoreflect.ValueOfString(folder))
		request.child("masked").set("perm", protoreflect.ValueOfUint32(uint32(mode)))
		request.set("createParent", protoreflect.ValueOfBool(true))
	})
	if errors.Is(err, fs.ErrExist) {
		return syscall.ENOTDIR // to PutIfAbsent's caller, fs.ErrExist means a lost race
	}
	return err
}

// confirmActive fails on a standby, even one that is set to answer reads, as
// renewing a lease counts as a write. It changes nothing.
func (c *client) confirmActive() error {
	err := c.call("renewLease", func(request message) { request.set("clientName", protoreflect.ValueOfString(c.Name())) })
	// Only an active one gets as far as safe mode, in which it can be read. It may
	// wrap that in a RetriableException, but so says a standby that is starting or busy.
	if refused, ok := errors.AsType[*refusal](err); ok && strings.Contains(refused.Error(), "SafeModeException") {
		return nil
	}
	return err
}

// confirmRead follows a read, whose answer is stale if a failover came before it.
func (c *client) confirmRead(outcome error) error {
	if c.hasPeers && !isTransient(simplify(outcome)) {
		return cmp.Or(c.confirmActive(), outcome)
	}
	return outcome
}

type executor interface {
	Execute(method string, request, response proto.Message) error
}

var errLibraryChanged = fmt.Errorf("%w: this build has a version of colinmarc/hdfs whose internals differ from v2.9.0", errors.ErrUnsupported)

// call sends a request over the library's own NameNode connection. Neither that
// nor the message types are exported, so both are found by reflection.
func (c *client) call(method string, fill func(request message)) error {
	field := c.nameNodeField()
	if field.Kind() != reflect.Pointer {
		return errLibraryChanged
	}
	server, ok := reflect.TypeAssert[executor](reflect.NewAt(field.Type().Elem(), field.UnsafePointer()))
	prefix := protoreflect.FullName("hadoop.hdfs." + strings.ToUpper(method[:1]) + method[1:])
	requestType, requestErr := protoregistry.GlobalTypes.FindMessageByName(prefix + "RequestProto")
	responseType, responseErr := protoregistry.GlobalTypes.FindMessageByName(prefix + "ResponseProto")
	if !ok || requestErr != nil || responseErr != nil {
		return errLibraryChanged
	}
	request := message{requestType.New()}
	fill(request)
	return simplify(server.Execute(method, request.Interface(), responseType.New().Interface()))
}

func (c *client) nameNodeField() reflect.Value {
	return reflect.ValueOf(c.Client).Elem().FieldByName("namenode")
}

type message struct{ protoreflect.Message }

func (m message) set(field protoreflect.Name, value protoreflect.Value) {
	m.Set(m.Descriptor().Fields().ByName(field), value)
}

func (m message) child(field protoreflect.Name) message {
	return message{m.Mutable(m.Descriptor().Fields().ByName(field)).Message()}
}

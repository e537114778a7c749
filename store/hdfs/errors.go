package hdfs

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"logpond/store/hdfs/kerberos"
)

var (
	errColon    = fmt.Errorf("%w: HDFS does not allow ':' in a path", fs.ErrInvalid)
	errStandby  = errors.New("the NameNode is a standby")
	errReplaced = errors.New("the file was replaced while it was being read")
)

// mismatch is a security setting on which this side and the cluster disagree.
type mismatch string

func (m mismatch) Error() string { return string(m) }

// refusal is a Java exception from the NameNode, without its stack trace.
type refusal struct {
	method    string
	exception string // the class name, without its package
	reason    string
}

func (r *refusal) Error() string {
	return fmt.Sprintf("NameNode: %s (%s)", r.reason, r.exception)
}

// Unwrap gives an exception its meaning in Go, if it has one.
func (r *refusal) Unwrap() error {
	switch r.exception {
	case "FileNotFoundException":
		return fs.ErrNotExist
	case "FileAlreadyExistsException":
		return fs.ErrExist
	case "AccessControlException":
		return fs.ErrPermission
	case "ParentNotDirectoryException":
		return syscall.ENOTDIR
	}
	return nil
}

// mayPass reports whether a cluster that is starting, failing over or short of
// DataNodes would answer this way.
func (r *refusal) mayPass() bool {
	switch r.exception {
	case "LeaseExpiredException", "NotReplicatedYetException", "RecoveryInProgressException",
		"RetriableException", "SafeModeException", "StandbyException":
		return true
	case "IOException":
		// A lack of DataNodes has no class of its own, but nor has a rename onto a folder.
		return r.method != "rename2"
	}
	return false
}

// lastingErrors are answers from a working cluster, which a retry would repeat.
var lastingErrors = []error{
	fs.ErrNotExist, fs.ErrExist, fs.ErrPermission, fs.ErrInvalid, fs.ErrClosed,
	syscall.EISDIR, syscall.ENOTDIR, errReplaced, errors.ErrUnsupported,
}

// isTransient reports whether a simplified error might pass. The library does
// not type most network errors, so an unknown one counts as transient.
func isTransient(err error) bool {
	if err == nil {
		return false
	}
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused.mayPass()
	}
	if login, ok := errors.AsType[*kerberos.Error](err); ok {
		return login.MayPass
	}
	if _, ok := errors.AsType[mismatch](err); ok {
		return false
	}
	return !slices.ContainsFunc(lastingErrors, func(lasting error) bool { return errors.Is(err, lasting) })
}

// simplify reduces an error from the library to its cause.
func simplify(err error) error {
	if broken, ok := errors.AsType[*connectionError](err); ok {
		return broken
	}
	if remote, ok := errors.AsType[remoteException](err); ok {
		class := remote.Exception()
		firstLine, _, _ := strings.Cut(remote.Message(), "\n")
		return &refusal{
			method:    remote.Method(),
			exception: class[strings.LastIndexAny(class, ".$")+1:],
			reason:    strings.Join(strings.Fields(firstLine), " "),
		}
	}
	// The library reduces these two to text.
	if err != nil && strings.HasSuffix(err.Error(), "ipc.StandbyException)") {
		return errStandby
	}
	if err != nil && strings.Contains(err.Error(), "negotiating data protection: invalid qop") {
		return mismatch("a DataNode offers less protection than dfs.data.transfer.protection or dfs.encrypt.data.transfer asks for")
	}
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		return withPath.Err
	}
	return err
}

type remoteException interface {
	error
	gohdfs.Error
}

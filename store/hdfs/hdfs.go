// Package hdfs is a store.Store on a Hadoop file system. A write returns only
// once the DataNodes have synced it. No call outlasts a frozen server or a
// cancelled context, short outages and failovers are ridden out by retrying, and
// only an active NameNode is believed.
package hdfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	gohdfs "github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"

	"logpond/store"
	"logpond/store/internal/backend"
)

// Store holds files under one HDFS folder.
type Store struct {
	target   target
	access   store.Access
	limits   limits
	pool     *pool
	defaults gohdfs.ServerDefaults
	// existing holds folders that need no mkdirs call, and inGroup those of them
	// that have access.Group, which HDFS hands down to whatever is made inside.
	existing, inGroup backend.FolderSet
}

var _ store.Store = (*Store)(nil)

// New connects to the store at hdfs://[user@]host[:port]/path,
// hdfs://nameservice/path or hdfs:///path. It creates nothing, and fails within
// seconds if no NameNode answers.
func New(ctx context.Context, location string, access store.Access, settings Settings) (*Store, error) {
	return newWithLimits(ctx, location, access, settings, defaultLimits)
}

func newWithLimits(ctx context.Context, location string, access store.Access, settings Settings, limits limits) (*Store, error) {
	if err := access.Validate(); err != nil {
		return nil, err
	}
	conf, err := hadoopconf.LoadFromEnvironment()
	if err != nil {
		return nil, fmt.Errorf("read the Hadoop configuration: %w", err)
	}
	target, err := parseTarget(location, settings, conf)
	if err != nil {
		return nil, err
	}
	s := &Store{target: target, access: access, limits: limits, pool: newPool(target, limits.stall)}
	if err := s.makeContact(ctx, settings); err != nil {
		s.Close()
		return nil, s.describe("connect to", ".", cmp.Or(ctx.Err(), err))
	}
	return s, nil
}

// makeContact tries once: a wrong setting is likelier than an outage.
func (s *Store) makeContact(ctx context.Context, settings Settings) error {
	if s.target.security != nil {
		if err := s.pool.logIn(ctx, settings); err != nil {
			return err
		}
	}
	c, err := s.pool.findActive(ctx, s.target.nameNodes, s.limits.firstContact)
	if _, broken := errors.AsType[*connectionError](err); broken {
		return fmt.Errorf("%w; check that HDFS is running, and that this is its NameNode's RPC address or a nameservice in HADOOP_CONF_DIR", err)
	} else if err != nil {
		return err
	}
	s.defaults, err = c.ServerDefaults()
	err = simplify(err)
	s.pool.giveBack(c, err)
	switch {
	case err != nil:
		return err
	case s.defaults.EncryptDataTransfer:
		s.pool.encryptAllTransfers()
	case s.target.security == nil && s.target.options.DataTransferProtection != "":
		// A DataNode would only hang up.
		return mismatch("dfs.encrypt.data.transfer is true here but not on the NameNode; set HADOOP_CONF_DIR to this cluster's configuration")
	}
	return nil
}

// Location returns the URL of a name, without the user. As in Hadoop, the path
// is not percent-encoded.
func (s *Store) Location(name string) string {
	return "hdfs://" + s.target.authority + s.path(name)
}

// Close drops all connections. Calls in progress fail.
func (s *Store) Close() error {
	s.pool.close()
	return nil
}

func (s *Store) path(name string) string {
	return path.Join(s.target.root, name)
}

// run gives an operation the path of a name that passes check, and words its error.
func (s *Store) run(op, name string, check func(string) error, operation func(path string) error) error {
	if err := check(name); err != nil {
		return s.describe("look in", ".", err)
	}
	if strings.Contains(name, ":") {
		return s.describe(op, name, errColon)
	}
	return s.describe(op, name, operation(s.path(name)))
}

// describe turns an error into one line that says what failed, where and why.
func (s *Store) describe(op, name string, err error) error {
	if err == nil {
		return nil
	}
	switch denied := errors.Is(err, fs.ErrPermission); {
	case denied && s.pool.session != nil:
		err = fmt.Errorf("%w (as Kerberos principal %s)", err, s.pool.session.User())
	case denied:
		err = fmt.Errorf("%w (as HDFS user %q; name another in the URL, hdfs.user or HADOOP_USER_NAME)", err, s.target.options.User)
	}
	return &fs.PathError{Op: op, Path: s.Location(name), Err: err}
}

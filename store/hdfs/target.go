package hdfs

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/user"
	"path"
	"regexp"
	"slices"
	"strings"

	gohdfs "github.com/colinmarc/hdfs/v2"
	"github.com/colinmarc/hdfs/v2/hadoopconf"
)

const defaultPort = "8020"

// target is what a URL and the Hadoop configuration together point at.
type target struct {
	authority string // host:port or a nameservice; never a user or password
	root      string
	nameNodes []nameNode
	// nameservice is that of the NameNodes, even if the URL names only one of them.
	nameservice string
	options     gohdfs.ClientOptions // without addresses and credentials
	security    *security            // nil without Kerberos
}

type nameNode struct {
	address string
	suffix  string // of its keys in the configuration, as in ".prod.nn1"
}

// urlParts splits off the path by hand because Hadoop takes %, ? and # in it literally.
var urlParts = regexp.MustCompile(`(?is)^hdfs:(?://([^/]*))?(/.*)?$`)

// errBadURL does not quote the URL, which may hold a password.
var errBadURL = errors.New("malformed HDFS URL: write hdfs://[user@]host[:port]/path, hdfs://nameservice/path or hdfs:///path")

func parseTarget(location string, settings Settings, conf hadoopconf.HadoopConf) (target, error) {
	parts := urlParts.FindStringSubmatch(location)
	if parts == nil {
		return target{}, errBadURL
	}
	server, err := url.Parse("hdfs://" + parts[1])
	if err != nil || strings.ContainsAny(parts[1], "?#") {
		return target{}, errBadURL
	}
	conf = expandVariables(conf)
	t := target{root: path.Clean("/" + parts[2]), options: gohdfs.ClientOptionsFromConf(conf)}
	if strings.Contains(t.root, ":") {
		return target{}, fmt.Errorf("HDFS URL: %w", errColon)
	}
	if err := t.findNameNodes(server.Host, conf); err != nil {
		return target{}, err
	}
	t.options.KerberosClient, t.options.User = nil, cmp.Or(server.User.Username(), settings.User)
	switch {
	case strings.EqualFold(conf["hadoop.security.authentication"], "kerberos"):
		err = t.secure(conf)
	case settings.Keytab != "" || settings.Principal != "":
		err = errors.New("hdfs.keytab or hdfs.principal is set, but Kerberos is off; " + enableKerberos)
	case t.options.User == "":
		t.options.User, err = defaultUser()
	}
	if err == nil {
		err = t.protectTransfers(conf)
	}
	return t, err
}

// findNameNodes resolves a URL's host, which may be a nameservice or empty.
func (t *target) findNameNodes(host string, conf hadoopconf.HadoopConf) error {
	if host == "" {
		defaultFS := cmp.Or(conf["fs.defaultFS"], conf["fs.default.name"])
		parts := urlParts.FindStringSubmatch(defaultFS)
		if parts == nil || parts[1] == "" {
			return errors.New("the HDFS URL names no host: add one, or set HADOOP_CONF_DIR to a folder whose core-site.xml has an hdfs:// URL as fs.defaultFS")
		}
		host = parts[1]
	}
	// Hadoop lets the default port follow a nameservice.
	nameservices := commaList(conf["dfs.nameservices"])
	if name := strings.TrimSuffix(host, ":"+defaultPort); slices.Contains(nameservices, name) {
		t.authority, t.nameservice, t.nameNodes = name, name, nameNodesOf(name, conf)
		if len(t.nameNodes) == 0 {
			return fmt.Errorf("the nameservice %s has no NameNodes: set dfs.ha.namenodes.%[1]s, and dfs.namenode.rpc-address.%[1]s.ID for each", name)
		}
	} else {
		t.authority, t.nameNodes = withPort(host), []nameNode{{address: withPort(host)}}
		for _, nameservice := range nameservices {
			for _, node := range nameNodesOf(nameservice, conf) {
				if node.address == t.authority {
					t.nameservice, t.nameNodes[0] = nameservice, node
				}
			}
		}
	}
	for _, node := range t.nameNodes {
		if unset := variable.FindString(node.address); unset != "" {
			return fmt.Errorf("the Hadoop configuration uses %s in a NameNode address but does not define it", unset)
		}
	}
	return nil
}

func nameNodesOf(nameservice string, conf hadoopconf.HadoopConf) (nodes []nameNode) {
	add := func(suffix string) {
		if address := conf["dfs.namenode.rpc-address"+suffix]; address != "" {
			nodes = append(nodes, nameNode{withPort(address), suffix})
		}
	}
	for _, id := range commaList(conf["dfs.ha.namenodes."+nameservice]) {
		add("." + nameservice + "." + id)
	}
	if len(nodes) == 0 {
		add("." + nameservice)
	}
	return nodes
}

func commaList(value string) []string { return strings.Fields(strings.ReplaceAll(value, ",", " ")) }

func withPort(address string) string {
	server := url.URL{Host: address}
	return net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), defaultPort))
}

func defaultUser() (string, error) {
	if name := os.Getenv("HADOOP_USER_NAME"); name != "" {
		return name, nil
	}
	current, err := user.Current()
	if err != nil {
		return "", fmt.Errorf("no HDFS user: name one in the URL, hdfs.user or HADOOP_USER_NAME: %w", err)
	}
	return current.Username, nil
}

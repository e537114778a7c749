package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/zeebo/xxh3"

	"logpond/collector/follow"
	"logpond/tables"
	"logpond/warehouse"
)

// collectConfig is the part of config.yaml that collect uses.
type collectConfig struct {
	Roll struct {
		Every time.Duration `mapstructure:"every"`
		Size  byteSize      `mapstructure:"size"`
	} `mapstructure:"roll"`
	Spool struct {
		Dir  string   `mapstructure:"dir"`
		Size byteSize `mapstructure:"size"`
	} `mapstructure:"spool"`
	Sources []sourceConfig `mapstructure:"sources"`
	Listen  listenConfig   `mapstructure:"listen"`
	Forward forwardConfig  `mapstructure:"forward"`
}

var collectDefaults = map[string]string{
	"roll.every": "10s", "roll.size": "128MB", "spool.size": "1GB", "listen.syslog_table": "syslog", "listen.otlp_table": "otlp",
}

type sourceConfig struct {
	Table    string   `mapstructure:"table"`
	Paths    []string `mapstructure:"paths"`
	Exclude  []string `mapstructure:"exclude"`
	Host     string   `mapstructure:"host"`
	HostFrom string   `mapstructure:"host_from"`
	Timezone string   `mapstructure:"timezone"`
}

type listenConfig struct {
	HTTP        string `mapstructure:"http"`
	Postgres    string `mapstructure:"postgres"` // only serve listens there
	SyslogTCP   string `mapstructure:"syslog_tcp"`
	SyslogUDP   string `mapstructure:"syslog_udp"`
	SyslogTable string `mapstructure:"syslog_table"`
	OTLPTable   string `mapstructure:"otlp_table"`
	TLSCert     string `mapstructure:"tls_cert"`
	TLSKey      string `mapstructure:"tls_key"`
}

func (l listenConfig) isSet() bool { return l.HTTP != "" || l.SyslogTCP != "" || l.SyslogUDP != "" }

// checkCollect checks the settings of collect, and defines the listeners' tables if nothing else does.
func (c *config) checkCollect() (err error) {
	const shortestRoll = 10 * time.Millisecond
	if c.Roll.Every < shortestRoll {
		return fmt.Errorf("roll.every must be %v or more, with its unit, as in 10s", shortestRoll)
	}
	if c.Spool.Size == 0 {
		return errors.New("spool.size must be more than 0")
	}
	for format, table := range map[string]*string{"syslog": &c.Listen.SyslogTable, "otlp": &c.Listen.OTLPTable} {
		if *table, err = tables.CleanName(*table); err != nil {
			return fmt.Errorf("listen.%s_table: %w", format, err)
		}
		isUsed := format == "otlp" && c.Listen.HTTP != "" || format == "syslog" && c.Listen.SyslogTCP+c.Listen.SyslogUDP != ""
		if _, defined := c.definitions[*table]; isUsed && !defined {
			c.definitions[*table] = tables.Definition{Format: format}
		}
	}
	c.sources = make([]follow.Source, len(c.Sources))
	for i, s := range c.Sources {
		if c.sources[i], err = s.source(); err != nil {
			return fmt.Errorf("sources[%d]: %w", i, err)
		}
	}
	return nil
}

func (s sourceConfig) source() (source follow.Source, err error) {
	source = follow.Source{Host: s.Host, Timezone: s.Timezone, Exclude: s.Exclude}
	if source.Table, err = tables.CleanName(s.Table); err != nil {
		return source, err
	}
	if source.HostFrom, err = warehouse.HostPattern(s.Host, s.HostFrom); err != nil {
		return source, err
	}
	if _, err := tables.LoadZone(s.Timezone); err != nil {
		return source, err
	}
	if len(s.Paths) == 0 {
		return source, errors.New("it has no paths")
	}
	for _, pattern := range slices.Concat(s.Paths, s.Exclude) {
		if scheme, _, isURL := strings.Cut(pattern, "://"); isURL { // the rest may hold a secret
			return source, fmt.Errorf("%q is not a local path or glob", scheme+"://...")
		} else if pattern == "" || !doublestar.ValidatePattern(pattern) {
			return source, fmt.Errorf("%q is not a local path or glob", pattern)
		}
	}
	for _, pattern := range s.Paths {
		if pattern, err = expandHome(pattern); err != nil {
			return source, err
		}
		source.Paths = append(source.Paths, pattern)
	}
	return source, nil
}

// spoolDir gives each pair of warehouse and config file a spool of its own,
// unless one is set, so that collectors on one machine keep out of each other's way.
func (c *config) spoolDir() (string, error) {
	dir, err := expandHome(c.Spool.Dir)
	if err != nil {
		return "", err
	} else if dir != "" {
		return filepath.Abs(dir)
	}
	state := os.Getenv("XDG_STATE_HOME")
	if state == "" {
		if state, err = expandHome("~/.local/state"); err != nil {
			return "", fmt.Errorf("set spool.dir: %w", err)
		}
	}
	file, err := filepath.Abs(c.file)
	return filepath.Join(state, "logpond", fmt.Sprintf("spool-%016x", xxh3.HashString(c.Warehouse+"\n"+file))), err
}

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/go-viper/mapstructure/v2"
	"github.com/spf13/cobra"
	"github.com/spf13/viper"

	"logpond/catalog"
	"logpond/collector/follow"
	"logpond/store"
	"logpond/store/hdfs"
	"logpond/store/locate"
	"logpond/store/s3"
	"logpond/tables"
	"logpond/warehouse"
)

const (
	defaultConfigFile = "config.yaml"
	defaultWarehouse  = "./warehouse"
)

// config is config.yaml, with the environment and the flags laid over it.
type config struct {
	Warehouse   string `mapstructure:"warehouse"`
	Timezone    string `mapstructure:"timezone"`
	Permissions struct {
		Group string      `mapstructure:"group"`
		Mode  fs.FileMode `mapstructure:"mode"`
	} `mapstructure:"permissions"`
	HDFS  hdfs.Settings `mapstructure:"hdfs"`
	S3    s3.Settings   `mapstructure:"s3"`
	Cache struct {
		Dir  string   `mapstructure:"dir"`
		Size byteSize `mapstructure:"size"`
	} `mapstructure:"cache"`
	Query struct {
		Memory byteSize `mapstructure:"memory"`
		Engine string   `mapstructure:"engine"`
	} `mapstructure:"query"`
	Compact struct {
		Schedule   string   `mapstructure:"schedule"`
		TargetSize byteSize `mapstructure:"target_size"`
	} `mapstructure:"compact"`
	Serve         serveConfig   `mapstructure:"serve"`
	Trino         trinoConfig   `mapstructure:"trino"`
	Tables        []tableConfig `mapstructure:"tables"`
	collectConfig `mapstructure:",squash"`

	file        string                       // empty if there is none
	definitions map[string]tables.Definition // by table
	sources     []follow.Source
	schedule    *warehouse.Schedule // nil if it is off
}

type tableConfig struct {
	Name    string `mapstructure:"name"`
	Format  string `mapstructure:"format"`
	Regex   string `mapstructure:"regex"`
	Layout  string `mapstructure:"layout"`
	Columns []struct {
		Name string `mapstructure:"name"`
		Type string `mapstructure:"type"`
	} `mapstructure:"columns"`
	Time       []string `mapstructure:"time"`
	TimeFormat string   `mapstructure:"time_format"`
	Timezone   string   `mapstructure:"timezone"`
	Encoding   string   `mapstructure:"encoding"`
	Multiline  *bool    `mapstructure:"multiline"`
	KeepRaw    *bool    `mapstructure:"keep_raw"`

	PartitionBy []string `mapstructure:"partition_by"`
	Retention   string   `mapstructure:"retention"`
	Grace       string   `mapstructure:"grace"`
	Counters    []string `mapstructure:"counters"`
	Index       []string `mapstructure:"index"`
}

type byteSize int64

func (s *byteSize) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	if err != nil || size > math.MaxInt64 {
		return fmt.Errorf("%q is not a size such as 10GB", text)
	}
	*s = byteSize(size)
	return nil
}

// decodeMode wants quotes because YAML reads 0640 as octal and 640 as decimal.
func decodeMode(from, to reflect.Value) (any, error) {
	if to.Type() != reflect.TypeFor[fs.FileMode]() {
		return from.Interface(), nil
	}
	mode, err := strconv.ParseUint(from.String(), 8, 9)
	if err != nil {
		return nil, errors.New(`must be an octal mode in quotes, such as "0640"`)
	}
	return fs.FileMode(mode), nil
}

func loadConfig(cmd *cobra.Command) (*config, error) {
	v := viper.New()
	v.SetEnvPrefix("logpond")
	v.SetEnvKeyReplacer(strings.NewReplacer(".", "_"))
	for key, value := range collectDefaults {
		v.SetDefault(key, value)
	}
	v.SetDefault("compact.schedule", "@every 5m")
	v.SetDefault("compact.target_size", catalog.DefaultTargetSize)
	err := v.BindPFlag("warehouse", cmd.Flags().Lookup("warehouse"))
	if flag := cmd.Flags().Lookup("listen"); flag != nil {
		err = errors.Join(err, v.BindPFlag("listen.http", flag), v.BindPFlag("listen.postgres", cmd.Flags().Lookup("pg-listen")))
	}
	for _, key := range []string{"warehouse", "timezone", "permissions.group", "permissions.mode", "hdfs.user", "hdfs.keytab", "hdfs.principal", "s3.endpoint", "s3.region", "s3.profile", "cache.dir", "cache.size", "query.memory", "spool.dir"} {
		err = errors.Join(err, v.BindEnv(key))
	}
	if err = errors.Join(err, v.BindEnv("forward.to"), bindTrino(v, cmd)); err != nil {
		return nil, err
	}
	name, _ := cmd.Flags().GetString("config")
	if _, err := os.Stat(defaultConfigFile); name == "" && !errors.Is(err, fs.ErrNotExist) {
		name = defaultConfigFile
	}
	c := &config{file: name}
	if err := c.read(v, name); err != nil {
		return nil, fmt.Errorf("%s: %w", cmp.Or(name, "settings"), err)
	}
	return c, nil
}

func (c *config) read(v *viper.Viper, file string) error {
	if file != "" {
		v.SetConfigFile(file)
		v.SetConfigType("yaml")
		if err := v.ReadInConfig(); err != nil {
			return err
		}
	}
	var decoded mapstructure.Metadata
	err := v.Unmarshal(c, func(d *mapstructure.DecoderConfig) { d.Metadata = &decoded }, viper.DecodeHook(
		mapstructure.ComposeDecodeHookFunc(decodeMode, mapstructure.TextUnmarshallerHookFunc(), mapstructure.StringToTimeDurationHookFunc())))
	if err != nil {
		return cmp.Or(errors.Unwrap(err), err) // without the library's heading
	}
	if len(decoded.Unused) > 0 {
		return fmt.Errorf("unknown key %s", strings.Join(slices.Sorted(slices.Values(decoded.Unused)), ", "))
	}
	for _, path := range []*string{&c.Warehouse, &c.Cache.Dir, &c.HDFS.Keytab} {
		if *path, err = expandHome(*path); err != nil {
			return err
		}
	}
	c.definitions = map[string]tables.Definition{}
	for i, t := range c.Tables {
		name, err := tables.CleanName(t.Name)
		if err != nil {
			return fmt.Errorf("tables[%d].name: %w", i, err)
		}
		if _, twice := c.definitions[name]; twice {
			return fmt.Errorf("table %s is defined twice", name)
		}
		if c.definitions[name], err = t.definition(); err != nil {
			return fmt.Errorf("table %s: %w", name, err)
		}
	}
	return cmp.Or(c.checkCompact(), c.checkCollect(), c.Serve.check())
}

// expandHome does for a setting what a shell does for a flag.
func expandHome(path string) (string, error) {
	rest, found := strings.CutPrefix(path, "~/")
	if !found {
		return path, nil
	}
	home, err := os.UserHomeDir()
	return home + "/" + rest, err
}

func (t tableConfig) definition() (tables.Definition, error) {
	d := tables.Definition{
		Format: t.Format, Layout: t.Layout, Regex: strings.TrimSuffix(t.Regex, "\n"), // a YAML block ends in one
		Time:       commaList(t.Time),
		TimeFormat: t.TimeFormat, Timezone: t.Timezone, Encoding: t.Encoding, Multiline: t.Multiline, KeepRaw: t.KeepRaw,
		Upkeep: tables.Upkeep{
			PartitionBy: commaList(t.PartitionBy), Retention: t.Retention, Grace: t.Grace, Counters: commaList(t.Counters), Index: commaList(t.Index),
		},
	}
	for _, column := range t.Columns {
		columnType, err := tables.ParseType(column.Type)
		if err != nil {
			return d, fmt.Errorf("column %s: %w", column.Name, err)
		}
		d.Types = append(d.Types, tables.Column{Name: column.Name, Type: columnType})
	}
	check := tables.Provisional
	if d.HasPattern() {
		check = tables.Compile
	}
	_, err := check(d)
	return d, err
}

// commaList takes a YAML list, or one string with commas.
func commaList(items []string) []string {
	return strings.FieldsFunc(strings.Join(items, ","), func(r rune) bool { return r == ',' || r == ' ' })
}

func (c *config) checkCompact() (err error) {
	const least, most = 1 << 20, 1 << 30
	if size := c.Compact.TargetSize; size < least || size > most {
		return errors.New("compact.target_size must be from 1MiB to 1GiB")
	}
	if c.schedule, err = warehouse.ParseSchedule(c.Compact.Schedule); err != nil {
		return fmt.Errorf("compact.schedule: %w", err)
	}
	return nil
}

func (c *config) warehouseOptions(timezone string) warehouse.Options {
	return warehouse.Options{
		Location: c.Warehouse, Access: store.Access{Group: c.Permissions.Group, Mode: c.Permissions.Mode},
		CacheDir: c.Cache.Dir, CacheSize: int64(c.Cache.Size), Timezone: cmp.Or(timezone, c.Timezone),
		TargetSize: int64(c.Compact.TargetSize), QueryMemory: int64(c.Query.Memory),
		Stores: locate.Settings{HDFS: c.HDFS, S3: c.S3},
		Warn:   func(err error) { say(os.Stderr, "warning: "+err.Error()) },
	}
}

// withWarehouse runs a command's work on the warehouse that its settings name.
func withWarehouse(ctx context.Context, cmd *cobra.Command, timezone string, work func(*warehouse.Warehouse, *config) error) error {
	c, err := loadConfig(cmd)
	if err != nil {
		return err
	}
	w, err := warehouse.Open(ctx, c.warehouseOptions(timezone))
	if err != nil {
		return err
	}
	defer w.Close()
	return work(w, c)
}

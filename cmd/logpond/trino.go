package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/spf13/viper"

	"logpond/trino"
	"logpond/warehouse"
)

type trinoConfig struct {
	URL      string `mapstructure:"url"`
	Catalog  string `mapstructure:"catalog"`
	Schema   string `mapstructure:"schema"`
	User     string `mapstructure:"user"`
	Location string `mapstructure:"location"`
}

func addTrinoFlags(flags *pflag.FlagSet) {
	flags.String("engine", "", "`NAME` of what runs the SQL: duckdb or trino (default duckdb, or trino with --trino)")
	flags.String("trino", "", "`URL` of Trino's coordinator (also LOGPOND_TRINO_URL)")
}

func bindTrino(v *viper.Viper, cmd *cobra.Command) (err error) {
	for _, key := range []string{"query.engine", "trino.url", "trino.catalog", "trino.schema", "trino.user", "trino.location"} {
		err = errors.Join(err, v.BindEnv(key))
	}
	if flag := cmd.Flags().Lookup("trino"); flag != nil {
		err = errors.Join(err, v.BindPFlag("trino.url", flag), v.BindPFlag("query.engine", cmd.Flags().Lookup("engine")))
	}
	return err
}

// chosenTrino returns nil if DuckDB is to run the queries.
func (c *config) chosenTrino(cmd *cobra.Command, w *warehouse.Warehouse) (*trino.Engine, error) {
	name := cmp.Or(c.Query.Engine, "duckdb")
	if cmd.Flags().Changed("trino") && !cmd.Flags().Changed("engine") {
		name = "trino"
	}
	switch strings.ToLower(name) {
	case "duckdb":
		return nil, nil
	case "trino":
		return w.Trino(trino.Options{
			URL: c.Trino.URL, Catalog: c.Trino.Catalog, Schema: c.Trino.Schema, User: c.Trino.User, Location: c.Trino.Location,
			Password: os.Getenv("LOGPOND_TRINO_PASSWORD"), Token: os.Getenv("LOGPOND_TRINO_TOKEN"),
			Warn: c.warehouseOptions("").Warn,
		})
	}
	return nil, fmt.Errorf("unknown engine %q: set --engine or query.engine to duckdb or trino", name)
}

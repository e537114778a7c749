package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is what Go stamped from git: a tag, or else a pseudo-version that ends
// in the commit, with +dirty after either if the checkout had changes.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

// addVersion gives the program both `version` and --version.
func addVersion(root *cobra.Command) {
	root.Version = fmt.Sprintf("%s (%s, %s/%s)", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	line := fmt.Sprintln(root.Name(), root.Version)
	root.SetVersionTemplate(line)
	root.AddCommand(&cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprint(cmd.OutOrStdout(), line)
			return err
		},
	})
}

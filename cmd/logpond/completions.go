package main

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"logpond/catalog"
	"logpond/tables"
)

// tabPatience is how long a Tab in bash, zsh or fish waits for the warehouse.
const tabPatience = time.Second

// addCompletions derives what Tab offers from each command's help, so that the two cannot disagree.
func addCompletions(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		cmd.ValidArgsFunction = completeArgument
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, flagCompleter(flag)) // fails only if the flag has its own
		})
	}
}

var (
	placeholder = regexp.MustCompile(`[A-Z]+(\.\.\.)?`)
	choiceList  = regexp.MustCompile(`: ([a-z][\w-]*(?:(?:, | or )[\w-]+)+)(?: \(.*\))?$`)
	// plainName leaves out the columns that a shell would need quoted.
	plainName = regexp.MustCompile(`^\w+$`)
)

func completeArgument(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	kinds, kind := placeholder.FindAllString(cmd.Use, -1), ""
	if last := len(kinds) - 1; len(args) <= last || last >= 0 && strings.HasSuffix(kinds[last], "...") {
		kind = strings.TrimSuffix(kinds[min(len(args), last)], "...")
	}
	switch kind {
	case "PATH":
		return nil, cobra.ShellCompDirectiveDefault
	case "TABLE":
		return offer(tableNames(cmd), typed)
	case "COLUMN":
		return offer(columnNames(cmd, args[0]), typed)
	}
	return offer(nil, typed)
}

func flagCompleter(flag *pflag.Flag) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		kind, _ := pflag.UnquoteUsage(flag)
		switch list := choiceList.FindStringSubmatch(flag.Usage); {
		case list != nil:
			return offer(strings.Split(strings.ReplaceAll(list[1], " or ", ", "), ", "), typed)
		case kind == "FILE":
			return nil, cobra.ShellCompDirectiveDefault
		case kind == "COLUMNS" && len(args) > 0:
			earlier, names := typed[:strings.LastIndex(typed, ",")+1], columnNames(cmd, args[0])
			for i := range names {
				names[i] = earlier + names[i]
			}
			return offer(names, typed)
		}
		return offer(nil, typed)
	}
}

func offer(words []string, typed string) ([]string, cobra.ShellCompDirective) {
	return slices.DeleteFunc(words, func(word string) bool { return !strings.HasPrefix(word, typed) }), cobra.ShellCompDirectiveNoFileComp
}

func tableNames(cmd *cobra.Command) []string {
	c, err := loadConfig(cmd)
	if err != nil {
		return nil
	}
	names := askCatalog(c, func(ctx context.Context, stored *catalog.Catalog) []string {
		names, _ := stored.Tables(ctx)
		return names
	})
	if cmd.Name() == "ingest" { // it makes a configured table
		names = slices.AppendSeq(names, maps.Keys(c.definitions))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func columnNames(cmd *cobra.Command, table string) []string {
	c, configErr := loadConfig(cmd)
	table, nameErr := tables.CleanName(table)
	if configErr != nil || nameErr != nil {
		return nil
	}
	return askCatalog(c, func(ctx context.Context, stored *catalog.Catalog) (names []string) {
		if s, err := stored.Outline(ctx, table); err == nil {
			for _, column := range s.Columns {
				if plainName.MatchString(column.Name) {
					names = append(names, column.Name)
				}
			}
		}
		return names
	})
}

// askCatalog only reads, and gives nothing if the warehouse fails or is slow: a
// message would land in the middle of the line being typed.
func askCatalog(c *config, ask func(context.Context, *catalog.Catalog) []string) []string {
	ctx, cancel := context.WithTimeout(context.Background(), tabPatience)
	defer cancel()
	answer := make(chan []string, 1)
	go func() { // a hung mount would ignore ctx
		defer close(answer)
		options := c.warehouseOptions("")
		if s, err := options.Stores.Open(ctx, options.Location, options.Access); err == nil {
			defer s.Close()
			answer <- ask(ctx, catalog.New(s))
		}
	}()
	select {
	case names := <-answer:
		return names
	case <-ctx.Done():
		return nil
	}
}

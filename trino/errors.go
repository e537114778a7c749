package trino

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// queryError is Trino's account of a statement that failed, without the Java stack.
type queryError struct {
	Message  string
	Name     string `json:"errorName"`
	Type     string `json:"errorType"`
	Location struct {
		Line   int `json:"lineNumber"`
		Column int `json:"columnNumber"`
	} `json:"errorLocation"`
	Failure *failure `json:"failureInfo"`
}

type failure struct {
	Message string
	Cause   *failure
}

var (
	positionPrefix  = regexp.MustCompile(`^line \d+:\d+: `)
	missingFunction = regexp.MustCompile(`(?i)function '(?:\w+\.)*(\w+)' not registered`)
)

// Error adds the root cause of what is not the query's fault, since the message seldom has it.
func (e *queryError) Error() string {
	message, root := positionPrefix.ReplaceAllString(e.Message, ""), ""
	for f := e.Failure; f != nil; f = f.Cause {
		if f.Message != "" {
			root, _, _ = strings.Cut(f.Message, "\n")
		}
	}
	if isStore := e.Type != "USER_ERROR" || e.Name == "GENERIC_USER_ERROR"; isStore && !strings.Contains(e.Message, root) {
		message += ": " + root
	}
	if e.Name == "NO_NODES_AVAILABLE" {
		message += ": start a worker, and check that its discovery.uri names this coordinator"
	}
	return "Trino: " + message
}

func (e *queryError) missingFunction() string {
	if m := missingFunction.FindStringSubmatch(e.Message); m != nil {
		return strings.ToLower(m[1])
	}
	return ""
}

// place points into the query as DuckDB's errors do.
func (e *queryError) place(query string) string {
	lines, at := strings.Split(query, "\n"), e.Location
	if at.Line < 1 || at.Line > len(lines) || at.Column < 1 {
		return ""
	}
	label := fmt.Sprintf("LINE %d: ", at.Line)
	line := strings.ReplaceAll(strings.TrimSuffix(lines[at.Line-1], "\r"), "\t", " ")
	return fmt.Sprintf("\n\n%s%s\n%*s", label, line, len(label)+at.Column, "^")
}

// isRefusal reports whether err is Trino's, and has one of the names if any are given.
func isRefusal(err error, names ...string) bool {
	var refusal *queryError
	return errors.As(err, &refusal) && (len(names) == 0 || slices.Contains(names, refusal.Name))
}

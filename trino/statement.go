package trino

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// statement is one read-only statement, as tokens in lower case.
type statement struct{ tokens []string }

// tokenSyntax is Trino's, which unlike DuckDB's has no nested comments and no escapes in strings.
var tokenSyntax = regexp.MustCompile(`(?s)--[^\r\n]*|/\*.*?\*/|'(?:[^']|'')*'?|"(?:[^"]|"")*"?|\d+\.\d*|\w+|\S`)

var (
	queryWords   = []string{"select", "with", "values", "table", "("}
	lookUpWords  = []string{"show", "describe", "desc"}
	logpondWords = []string{"create", "drop", "alter", "load", "delete", "msck"}
)

// parseStatement refuses whatever could write. Trino's DELETE, OPTIMIZE or
// VACUUM would damage a table, because it knows nothing of the read positions.
func parseStatement(text string) (*statement, error) {
	s := new(statement)
	for _, token := range tokenSyntax.FindAllString(text, -1) {
		if !strings.HasPrefix(token, "--") && !strings.HasPrefix(token, "/*") {
			s.tokens = append(s.tokens, strings.ToLower(token))
		}
	}
	if s.skipExplain(); len(s.tokens) == 0 {
		return nil, errors.New("the query is empty")
	}
	verb, hint := s.tokens[0], ""
	switch {
	case slices.Contains(queryWords, verb), slices.Contains(lookUpWords, verb):
		return s, nil
	case slices.Contains(logpondWords, verb):
		hint = "; change the warehouse with --engine duckdb"
	case verb == "from":
		hint = "; put SELECT * before it"
	}
	return nil, fmt.Errorf("%s is not sent to Trino, which only reads the tables and runs SELECT, SHOW, DESCRIBE and EXPLAIN%s", strings.ToUpper(verb), hint)
}

// skipExplain drops EXPLAIN [ANALYZE] [VERBOSE] [(options)], since ANALYZE runs what follows.
func (s *statement) skipExplain() {
	if s.at(0) != "explain" {
		return
	}
	for slices.Contains([]string{"explain", "analyze", "verbose"}, s.at(0)) {
		s.tokens = s.tokens[1:]
	}
	if s.at(0) == "(" && (s.at(1) == "type" || s.at(1) == "format") {
		s.tokens = s.tokens[slices.Index(s.tokens, ")")+1:]
	}
}

func (s *statement) at(i int) string {
	if i < 0 || i >= len(s.tokens) {
		return ""
	}
	return s.tokens[i]
}

var nameSyntax = regexp.MustCompile(`^["\w]`)

func unquoted(token string) string {
	return strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(token, `"`), `"`), `""`, `"`)
}

// scope is what is known inside one pair of brackets.
type scope struct {
	clause    string   // with, select, from, or "" for any other
	defined   []string // by WITH
	defining  string   // the name whose query is being read
	recursive bool
}

// tablesIn returns the tables that the statement names in a schema that is also its default, in the order written.
func (s *statement) tablesIn(catalog, schema string) (names []string) {
	scopes, isTable := []scope{{}}, false
	for i, token := range s.tokens {
		here, wasTable := &scopes[len(scopes)-1], isTable
		isTable = false
		switch {
		case s.at(i-1) == ".": // the rest of a name
		case token == "(" || token == "[":
			if here.clause == "with" && s.at(i-1) == ")" { // the query after the last definition
				here.readWith(token, ")")
			}
			if scopes, isTable = append(scopes, scope{}), wasTable; isTable {
				scopes[len(scopes)-1].clause = "from"
			}
		case (token == ")" || token == "]") && len(scopes) > 1:
			scopes = scopes[:len(scopes)-1]
		case token == "with" && (i == 0 || s.at(i-1) == "("):
			here.clause, here.recursive = "with", s.at(i+1) == "recursive"
		case here.clause == "with":
			isTable = here.readWith(token, s.at(i-1))
		case token == "select":
			here.clause = token
		case slices.Contains([]string{"group", "order", "values"}, token), token == "window" && s.at(i+2) == "as":
			if s.at(i-1) != "within" {
				here.clause = ""
			}
		case token == "from" && here.clause == "select" && s.at(i-1) != "distinct":
			here.clause, isTable = token, true
		case token == "join", token == "table", token == "," && here.clause == "from", s.endsLookUp(i):
			isTable = true
		case wasTable && nameSyntax.MatchString(token) && s.at(i+1) != "(":
			if name := s.tableAt(i, scopes, catalog, schema); name != "" && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// readWith takes a token of a WITH clause, and reports whether a table's name follows.
func (here *scope) readWith(token, before string) bool {
	switch {
	case token == "," || slices.Contains(queryWords, token):
		if here.defined = append(here.defined, here.defining); token != "," {
			here.clause = token
		}
	case before == "with" || before == "recursive" || before == ",":
		if here.defining = unquoted(token); here.recursive {
			here.defined = append(here.defined, here.defining)
		}
	}
	return token == "table"
}

// endsLookUp reports whether a token is the last before the table of a DESCRIBE or SHOW.
func (s *statement) endsLookUp(i int) bool {
	return i < 3 && slices.Contains([]string{"describe", "desc", "show columns from", "show columns in", "show stats for"}, strings.Join(s.tokens[:i+1], " "))
}

// tableAt reads a name, and returns "" if it is that of a WITH query or is in another schema.
func (s *statement) tableAt(i int, scopes []scope, catalog, schema string) string {
	var qualifiers []string
	for ; s.at(i+1) == "."; i += 2 {
		qualifiers = append(qualifiers, unquoted(s.at(i)))
	}
	name := unquoted(s.at(i))
	if qualifiers == nil && slices.ContainsFunc(scopes, func(s scope) bool { return slices.Contains(s.defined, name) }) {
		return ""
	}
	if qualifiers != nil && !slices.Equal(qualifiers, []string{schema}) && !slices.Equal(qualifiers, []string{catalog, schema}) {
		return ""
	}
	name, _, _ = strings.Cut(name, "$") // as in "hadoop$history"
	return name
}

func (s *statement) listsTables() bool {
	return s.at(0) == "show" && s.at(1) == "tables" || slices.Contains(s.tokens, "information_schema")
}

var zoneMaker = regexp.MustCompile(`^\w*(?:zone|unixtime|parse_datetime)|^'.*\d [a-z]+/`)

// namesZone reports whether the statement does what usually puts a time in a named zone.
func (s *statement) namesZone() bool { return slices.ContainsFunc(s.tokens, zoneMaker.MatchString) }

var calendarFunctions = []string{
	"year", "quarter", "month", "week", "day", "day_of_month", "day_of_week", "day_of_year", "dow", "doy", "hour", "minute",
	"date", "date_trunc", "date_format", "format_datetime", "extract", "cast",
}

// zonelessCall names a function that is given a bare ts, and so works in UTC where DuckDB's uses the query's zone.
func (s *statement) zonelessCall() string {
	var calls []string
	for i, token := range s.tokens {
		switch {
		case token == "(":
			calls = append(calls, s.at(i-1))
		case len(calls) == 0:
		case token == ")":
			calls = calls[:len(calls)-1]
		case unquoted(token) == "ts" && s.at(i+1) != "at" && slices.Contains(calendarFunctions, calls[len(calls)-1]):
			return calls[len(calls)-1]
		}
	}
	return ""
}

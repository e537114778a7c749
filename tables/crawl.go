package tables

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strconv"
	"unicode/utf8"

	"logpond/internal/eight"
)

var crawlFormat = format{
	regex:      crawlRegex,
	types:      []Column{{"status", Type{Kind: Int}}},
	converters: map[string]converter{"site": toSite},
	builtIn:    true,
}

var heritrixFormat = format{
	regex: heritrixRegex,
	types: []Column{{"status", Type{Kind: Int}}, {"bytes", Type{Kind: BigInt}}, {"duration_ms", Type{Kind: BigInt}}},
	converters: map[string]converter{
		"result": toFetchResult, "site": toSite, "hops": nilToNull, "via": nilToNull, "mime": nilToNull,
		"digest": nilToNull, "seed": nilToNull, "annotations": nilToNull,
	},
	builtIn: true,
}

const (
	crawlTime  = `(?<ts>\d{4}-\d{2}-\d{2}[-T]\d{2}:\d{2}:\d{2}\S*)`
	crawlURL   = `(?<url>(?<site>\S+))`
	crawlExtra = `(?:\s+(?<extra>\S.*)?)?`

	crawlRegex = crawlTime + `\s+(?<status>-?\d+|-)\s+(?<result>[A-Za-z]\S*)\s+` + crawlURL + crawlExtra

	heritrixRegex = crawlTime + ` +(?<status>(?<result>-?\d+)) +(?<bytes>\d+|-) ` + crawlURL +
		` (?<hops>\S*) (?<via>\S+) (?<mime>\S+) #(?<thread>\d+) (?:(?<fetch_start>\d+)(?:\+(?<duration_ms>-?\d+))?|-)` +
		// Early versions have no seed.
		` (?<digest>\S+)(?: (?<seed>\S+))? (?<annotations>[^\s{]\S*)` + crawlExtra
)

// plainHostEnd returns the end of the lower-case letters, digits, dots and hyphens from at on,
// which it reads eight at a time. It may stop short near the end of text.
func plainHostEnd(text []byte, at int) int {
	for ; at+8 <= len(text); at += 8 {
		word := binary.LittleEndian.Uint64(text[at : at+8])
		plain := eight.Within(word, '-', '.') | eight.Within(word, '0', '9') | eight.Within(word, 'a', 'z')
		if others := (word | ^plain) & eight.HighBits; others != 0 {
			return at + bits.TrailingZeros64(others)/8
		}
	}
	return at
}

// toSite returns a URL's host in lower case, or NULL if it has none.
func toSite(p *Parser, _ Type, value Span) (Span, error) {
	url := p.batch.Bytes(value)
	start := indexEither(url, 0, '/', '/')
	switch {
	case start > 0 && bytes.HasPrefix(url[start-1:], []byte("://")):
		start += len("//")
	case len(url) > len("dns:") && bytes.EqualFold(url[:len("dns:")], []byte("dns:")):
		start = len("dns:")
	default:
		return Null, nil
	}
	end, isLower := plainHostEnd(url, start), true
	if end > start && isAt(url, end, '/') {
		return Span{value.Start + uint32(start), value.Start + uint32(end)}, nil
	}
	for ; end < len(url) && url[end] != '/' && url[end] != '?' && url[end] != '#'; end++ {
		if b := url[end]; b == '@' {
			start = end + 1
		} else if 'A' <= b && b <= 'Z' || b >= utf8.RuneSelf {
			isLower = false
		}
	}
	closer := byte(':')
	if start < end && url[start] == '[' {
		start, closer = start+1, ']'
	}
	if length := bytes.IndexByte(url[start:end], closer); length >= 0 {
		end = start + length
	}
	switch {
	case start == end:
		return Null, nil
	case isLower:
		return Span{value.Start + uint32(start), value.Start + uint32(end)}, nil
	}
	return p.batch.Add(bytes.ToLower(url[start:end])), nil
}

// toFetchResult sorts statuses as Heritrix does, to which any answer is a success.
func toFetchResult(p *Parser, _ Type, value Span) (Span, error) {
	const firstRule, lastRule, robots = -4000, -6000, -9998 // traps, hop limits, scope, quotas and the operator
	switch status, err := strconv.Atoi(string(p.batch.Bytes(value))); {
	case err != nil:
		return Null, errNotInt
	case status > 0:
		return p.batch.AddString("fetched"), nil
	case status <= firstRule && status >= lastRule, status == robots:
		return p.batch.AddString("blocked"), nil
	}
	return p.batch.AddString("failed"), nil
}

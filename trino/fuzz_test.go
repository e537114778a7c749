package trino

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
)

// FuzzPage checks that any page gives either an error or as many rows as it has.
func FuzzPage(f *testing.F) {
	of := func(rawType string, arguments ...string) string {
		return `{"rawType":"` + rawType + `","arguments":[` + strings.Join(arguments, ",") + `]}`
	}
	inner := func(rawType string) string { return `{"kind":"TYPE","value":` + of(rawType) + `}` }
	field := `{"kind":"NAMED_TYPE","value":{"fieldName":{"name":"a\"b"},"typeSignature":` + of("date") + `}}`
	for signature, value := range map[string]string{
		of("decimal", `{"kind":"LONG","value":5}`): `"1"`,
		of(zonedTime):                `"2026-10-25 02:30:00.000 Europe/Berlin"`,
		of("interval day to second"): `"-1 02:00:00.000"`,
		of("array", inner("json")):   `["{\"a\":1}","1,2",null]`,
		of("row", field):             `["+12000-01-01"]`,
		of("row", field, field):      `[null,"2026-01-01"]`,
		of("date"):                   `"\"+"`,
		of("map", inner("varbinary"), inner(zonedTime)): `{"AQ==":"2026-01-01 00:00:00 +05:30"}`,
	} {
		f.Add(signature, value)
	}
	f.Fuzz(func(t *testing.T, signature, value string) {
		var p page
		if json.Unmarshal([]byte(`{"columns":[{"typeSignature":`+signature+`}],"data":[[`+value+`]]}`), &p) != nil || len(p.Data) == 0 {
			return
		}
		batch, err := newRowConverter(p.Columns).convert(p.Data)
		if errors.Is(err, io.EOF) {
			t.Fatal("the error reads as the end of the rows:", err)
		} else if err != nil {
			return
		}
		var rows []map[string]json.RawMessage
		if err := json.Unmarshal(batch, &rows); err != nil || len(rows) != len(p.Data) || len(rows[0]) != len(p.Columns) {
			t.Fatalf("the batch is %s: %v", batch, err)
		}
	})
}

// FuzzStatement checks that any text can be read, and that nothing after a writing verb hides it.
func FuzzStatement(f *testing.F) {
	f.Add(`EXPLAIN (TYPE IO) WITH RECURSIVE a (x) AS (TABLE "b$c") SELECT hour(ts) FROM s.a, (c JOIN d) /* ' */`)
	f.Add(`SELECT ))] FROM a. -- "`)
	f.Fuzz(func(t *testing.T, text string) {
		if s, err := parseStatement(text); err == nil {
			s.tablesIn("delta", "s")
			s.zonelessCall()
		}
		for _, start := range []string{"DELETE ", "EXPLAIN ANALYZE/**/INSERT ", "--\nCALL "} {
			if _, err := parseStatement(start + text); err == nil {
				t.Errorf("%q would be sent", start+text)
			}
		}
	})
}

// Package words defines what has_word finds, for the SQL function and the index
// alike. A word is a run of letters and digits, and case is ignored. Wherever a
// text is found, each word of the text is a word of the value.
package words

import (
	"bytes"
	"encoding/binary"
	"unicode"
	"unicode/utf8"

	"logpond/internal/eight"
)

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func foldRune(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }

// fold puts a value in one case, rune for rune, and reports whether it is ASCII.
func fold(scratch, value []byte) (folded []byte, isASCII bool) {
	folded = pad(append(scratch[:0], value...))
	var all uint64
	for rest := folded[:(len(folded)+7)&^7]; len(rest) >= 8; rest = rest[8:] {
		chunk := binary.LittleEndian.Uint64(rest)
		all |= chunk
		binary.LittleEndian.PutUint64(rest, chunk|eight.Within(chunk, 'A', 'Z')>>2)
	}
	if all&eight.HighBits == 0 {
		return folded, true
	}
	return bytes.Map(foldRune, value), false
}

// pad puts zeros past a text's end, so that it can be read eight bytes at a time.
func pad(text []byte) []byte { return binary.LittleEndian.AppendUint64(text, 0)[:len(text)] }

// Matcher finds a text where no letter or digit touches either end. It is for one goroutine.
type Matcher struct{ text, scratch []byte }

// NewMatcher returns a Matcher of a text. The empty text is found nowhere.
func NewMatcher(text string) *Matcher { return &Matcher{text: bytes.Map(foldRune, []byte(text))} }

// Matches reports whether a value has the text.
func (m *Matcher) Matches(value []byte) bool {
	m.scratch, _ = fold(m.scratch, value)
	return m.find(m.scratch, 0) >= 0
}

func (m *Matcher) find(folded []byte, from int) int {
	for len(m.text) > 0 {
		at := bytes.Index(folded[from:], m.text)
		if at < 0 {
			break
		}
		from += at
		before, _ := utf8.DecodeLastRune(folded[:from])
		if after, _ := utf8.DecodeRune(folded[from+len(m.text):]); !isWordRune(before) && !isWordRune(after) {
			return from
		}
		from++
	}
	return -1
}

// Spans returns where a value has the text, as pairs of byte offsets.
func (m *Matcher) Spans(value string) (spans [][2]int) {
	m.scratch, _ = fold(m.scratch, []byte(value))
	// Folding may change the length of a rune, so both texts are walked in step.
	inFolded, inValue := 0, 0
	advance := func(to int) int {
		for inFolded < to {
			_, foldedSize := utf8.DecodeRune(m.scratch[inFolded:])
			_, size := utf8.DecodeRuneInString(value[inValue:])
			inFolded, inValue = inFolded+foldedSize, inValue+size
		}
		return inValue
	}
	for at := m.find(m.scratch, 0); at >= 0; at = m.find(m.scratch, inFolded) {
		spans = append(spans, [2]int{advance(at), advance(at + len(m.text))})
	}
	return spans
}

package words

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/zeebo/xxh3"

	"logpond/internal/eight"
)

// Hasher hashes words. Indexes store the hashes, so they must never change. It is for one goroutine.
type Hasher struct{ scratch []byte }

// Append appends the hash of each word of a value.
func (h *Hasher) Append(hashes []uint32, value []byte, seed uint64) []uint32 {
	text, isASCII := fold(h.scratch, value)
	if !isASCII {
		text = pad(bytes.Map(func(r rune) rune {
			if isWordRune(r) {
				return r
			}
			return ' '
		}, text))
	}
	h.scratch = text
	// Finding the edges of words in a bit mask takes no branch for each byte.
	padded, start, inWord := text[:len(text)+8], 0, uint64(0)
	for base := 0; base <= len(text); base += 64 {
		var mask uint64
		for at := base; at < min(base+64, len(text)); at += 8 {
			chunk := binary.LittleEndian.Uint64(padded[at:])
			isWord := eight.Within(chunk, 'a', 'z') | eight.Within(chunk, '0', '9') | chunk&eight.HighBits
			const gather = 0x0102040810204080 // moves the low bit of each byte into the top byte
			mask |= (isWord >> 7) * gather >> 56 << ((at - base) & 63)
		}
		starts, ends := mask&^(mask<<1|inWord), ^mask&(mask<<1|inWord)
		for isOpen := inWord == 1; ends != 0; ends, isOpen = ends&(ends-1), false {
			if !isOpen {
				start, starts = base+bits.TrailingZeros64(starts), starts&(starts-1)
			}
			if end := base + bits.TrailingZeros64(ends); end-start <= 8 {
				hashes = append(hashes, mix(binary.LittleEndian.Uint64(padded[start:])<<((64-8*(end-start))&63)^seed))
			} else {
				hashes = append(hashes, uint32(xxh3.HashSeed(text[start:end], seed)))
			}
		}
		if inWord = mask >> 63; starts != 0 {
			start = base + bits.TrailingZeros64(starts)
		}
	}
	return hashes
}

func mix(n uint64) uint32 {
	const odd = 0x9e3779b97f4a7c15
	high, low := bits.Mul64(n, odd)
	return uint32((high ^ low) * odd >> 32)
}

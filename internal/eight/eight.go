// Package eight tests eight bytes at a time, held in a uint64.
package eight

const (
	eachByte = 0x0101010101010101
	// HighBits has the bit of each byte that ASCII leaves clear.
	HighBits = 0x80 * eachByte
)

// Within sets the high bit of each byte whose low seven bits are from low to high.
func Within(bytes uint64, low, high byte) uint64 {
	bytes &^= HighBits
	return (bytes + eachByte*uint64(0x80-low)) &^ (bytes + eachByte*uint64(0x7f-high)) & HighBits
}

package testenv

import "testing"

// Trino returns $LOGPOND_TEST_TRINO, the URL of a coordinator with a Delta Lake catalog named delta.
func Trino(t testing.TB) string {
	t.Helper()
	return require(t, "LOGPOND_TEST_TRINO", "scripts/trino.sh start")
}

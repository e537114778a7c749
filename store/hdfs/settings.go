package hdfs

// Settings say who Logpond is to HDFS. All are optional.
type Settings struct {
	// User comes after a URL's user, and before $HADOOP_USER_NAME.
	User string
	// Keytab and Principal are for a cluster with Kerberos. By default they come
	// from $KRB5_CLIENT_KTNAME or the ticket cache.
	Keytab, Principal string
}

# Logpond's settings. Every key is optional. Flags win over the environment
# (LOGPOND_WAREHOUSE, LOGPOND_CACHE_DIR, ...), which wins over this file.

# Where the tables are: a folder, or a URL such as hdfs://namenode:8020/logs or
# s3://bucket/logs. Without this key it is ./warehouse.
warehouse: ./data

# For s3:// URLs, where the usual AWS variables and files do not say. Credentials
# come from those, or from a role.
# s3:
#   endpoint: https://minio.example.com:9000   # by default Amazon's
#   region: eu-west-1
#   profile: logs

# The zone in which queries read and show times. By default it is the tables'
# own, or else this machine's.
# timezone: Europe/Berlin

# Who may read what Logpond writes. By default: the owner and the owner's group.
# permissions:
#   group: analysts
#   mode: "0640"

# Who Logpond is to HDFS. With Kerberos and no keytab, it uses kinit's ticket.
# hdfs:
#   user: etl                          # without Kerberos; by default $HADOOP_USER_NAME, or this user
#   keytab: /etc/logpond/logpond.keytab
#   principal: logpond/_HOST@EXAMPLE.COM   # by default the keytab's first

# Where queries keep their copies of a remote warehouse's files.
# cache:
#   dir: /var/cache/logpond
#   size: 10GB

# What each query may use before it spills to disk; by default a quarter of the memory.
# query:
#   memory: 2GB
#   engine: trino                      # for `logpond query`; by default duckdb

# The cluster for `logpond query --engine trino`. A password or token goes in
# LOGPOND_TRINO_PASSWORD or LOGPOND_TRINO_TOKEN, and needs https.
# trino:
#   url: https://trino.example.com:8443
#   catalog: delta
#   schema: logs                       # by default one named after the warehouse's location
#   user: ana                          # by default the system's user
#   location: hdfs://prod/logs         # if Trino knows the warehouse by another name

# A table defined here needs no flags: logpond ingest hadoop /var/log/hadoop
# Nothing is created until the first load, and from then on the warehouse holds
# the definition: after an edit here, logpond alter TABLE applies it.
# tables:
#   - name: hadoop
#     format: log4j                    # or access, syslog, json, ...; see logpond ingest --help
#
#   - name: orders
#     regex: '(?<day>\S+) (?<clock>\S+) (?<level>\w+) (?<ms>\d+) (?<message>.*)'
#     columns: [{name: ms, type: int}] # the others are strings
#     time: [day, clock]               # by default a group named ts, timestamp or time
#     time_format: '%d/%m/%Y %H:%M:%S' # only for spellings that are ambiguous
#     timezone: Europe/Berlin          # of times that have none
#     multiline: true                  # lines that do not match continue the message
#     encoding: latin1                 # by default UTF-8
#     keep_raw: true                   # lets logpond reparse rebuild clean rows too
#     retention: 90d                   # by event time; by default nothing is deleted
#     partition_by: [date]             # for many quiet hosts; by default date, hour, hostname
#     counters: [level, status]        # counted at write time; by default level, status and type
#     index: [message]                 # for look-ups; by default message, url, site, path and client

# What `logpond collect` follows. Rotated names, such as x.log.1, come with them.
# sources:
#   - table: hadoop
#     paths: [/var/log/hadoop/**/*.log]
#     exclude: ['gc.log*']
#     host: node1                      # or host_from; by default this machine

# Other Logponds that commit for this one, which then needs no warehouse and no
# tables. Their ingest token goes in LOGPOND_FORWARD_TOKEN.
# forward:
#   to: [https://receiver1:8470, https://receiver2:8470]
#   tls_ca: /etc/logpond/ca.pem        # by default the machine's authorities

# How often it commits: after this long, or this much Parquet.
# roll: {every: 10s, size: 128MB}

# When it merges small files, applies retention and cleans up: cron syntax, or off.
# compact: {schedule: "@every 5m", target_size: 64MiB}

# Where lines wait while the warehouse is away.
# spool: {dir: /var/lib/logpond/spool, size: 1GB}

# Network input, each off unless set. A bare port listens on loopback only.
# listen:
#   postgres: 127.0.0.1:5433   # for `logpond serve` only
#   http: 8470                         # lines, OTLP, /metrics and /healthz; needs LOGPOND_TOKEN
#   syslog_tcp: 5514
#   syslog_udp: 5514
#   tls_cert: /etc/logpond/cert.pem    # with tls_key, for HTTP, Postgres and syslog over TCP
#   tls_key: /etc/logpond/key.pem

# Limits on the queries that `logpond serve` answers. Each may use query.memory,
# or by default an equal share of half the memory.
# serve: {timeout: 1m, queries: 8, spill: 10GiB}

#!/usr/bin/env bash
# Runs a real HDFS with one DataNode on 127.0.0.1, for tests and benchmarks.
# Needs Linux, Java 17, curl and, the first time, micromamba.
#
#   install                fetch the programs, which start otherwise does
#   start                  start the servers, print the cluster's URL
#   stop                   stop them; the data stays in $RUN/hdfs
#   env                    print the variables that a client needs
#   kill|restart SERVER    crash or bring back namenode, namenode2, datanode or kdc
#   freeze|thaw SERVER     suspend or resume it, leaving its sockets open
#   activate|demote SERVER make a NameNode the active one, or a standby
#   kerberos TOOL ARG...   run kinit, klist or kadmin.local in the cluster's realm
#
# Give every command the same variables:
#
#   HDFS_HA        if set, namenode and namenode2 form the nameservice "ha"
#   HDFS_KERBEROS  if set, the cluster demands Kerberos; see kerberos.sh
#   HDFS_SETTINGS  more Hadoop settings, as in "key=value key=value"
#   HDFS_PORT      the first of five consecutive ports, or of eight with HA or
#                  Kerberos (default 19000)
#   CACHE          where Hadoop is installed (default ~/.cache/logpond-services)
#   RUN            where configuration, data and logs go (default $CACHE/run)
set -euo pipefail

cache=${CACHE:-$HOME/.cache/logpond-services}
home=$(realpath -m "${RUN:-$cache/run}/hdfs")
port=${HDFS_PORT:-19000}
jars=$cache/hadoop/pyspark/jars
java=(java -Xmx256m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Xverify:none -Djava.net.preferIPv4Stack=true -cp "$home/conf:$jars/*")
hdfs=org.apache.hadoop.hdfs
namenodes=(namenode ${HDFS_HA:+namenode2})
declare -A rpc_port=([namenode]=$port [namenode2]=$((port + 5))) # the web port is the next
url=hdfs://127.0.0.1:$port
[ -z "${HDFS_HA:-}" ] || url=hdfs://ha

source "$(dirname "$0")/servers.sh"
source "$(dirname "$0")/kerberos.sh"

# conda-forge has no Hadoop package, but its pyspark carries the 2.7.4 servers.
install_hadoop() {
  [ -f "$jars/hadoop-hdfs-2.7.4.jar" ] ||
    micromamba create -q -y -r "$cache/mamba" -p "$cache/hadoop" -c conda-forge --no-deps pyspark=3.0.2 >&2
}

site_xml() {
  echo '<configuration>'
  for setting; do
    echo "<property><name>${setting%%=*}</name><value>${setting#*=}</value></property>"
  done
  echo '</configuration>'
}

# The NameNodes share their edits through a folder. Nothing fences one that is
# frozen: kill it rather than thaw it once the other is active.
ha_settings() {
  echo dfs.nameservices=ha dfs.ha.namenodes.ha=namenode,namenode2 dfs.ha.tail-edits.period=1
  # A standby that restarts would wait for blocks whose deletion it has yet to read of.
  echo dfs.namenode.safemode.threshold-pct=0
  for name in "${namenodes[@]}"; do
    echo "dfs.namenode.rpc-address.ha.$name=127.0.0.1:${rpc_port[$name]}"
    echo "dfs.namenode.http-address.ha.$name=127.0.0.1:$((rpc_port[$name] + 1))"
  done
  echo 'dfs.ha.namenode.id=${namenode} dfs.namenode.name.dir=file://${hadoop.tmp.dir}/dfs/${namenode}'
  echo 'dfs.namenode.shared.edits.dir=file://${hadoop.tmp.dir}/edits'
}

configure() {
  # The jar lacks the web UI's folders, and the servers refuse to start without them.
  mkdir -p "$home"/conf/webapps/{hdfs,datanode,static}
  # These go in both files, as Hadoop's defaults for HDFS override core-site.xml.
  local -a chosen
  read -ra chosen <<<"${HDFS_KERBEROS:+$(kerberos_settings | xargs)} ${HDFS_SETTINGS:-}"
  site_xml fs.defaultFS="$url" hadoop.tmp.dir="$home/data" \
    ipc.client.connect.retry.interval=100 ipc.client.connect.max.retries=100 "${chosen[@]}" >"$home/conf/core-site.xml"
  site_xml ${HDFS_HA:+$(ha_settings)} \
    dfs.replication=1 \
    dfs.webhdfs.enabled=false \
    dfs.heartbeat.interval=1 \
    dfs.namenode.http-address="127.0.0.1:$((port + 1))" \
    dfs.datanode.address="127.0.0.1:$((port + 2))" \
    dfs.datanode.ipc.address="127.0.0.1:$((port + 3))" \
    dfs.datanode.http.address="127.0.0.1:$((port + 4))" \
    dfs.datanode.hostname=127.0.0.1 \
    dfs.namenode.datanode.registration.ip-hostname-check=false \
    dfs.namenode.replication.considerLoad=false \
    dfs.namenode.safemode.extension=0 \
    dfs.namenode.safemode.min.datanodes=1 \
    dfs.blocksize=16m "${chosen[@]}" >"$home/conf/hdfs-site.xml" # small blocks, so that tests cross block boundaries
  cat >"$home/conf/log4j.properties" <<'PROPERTIES'
log4j.rootLogger=WARN,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d %p %c{1}: %m%n
PROPERTIES
}

# quietly shows a command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || { echo "$output" >&2; return 1; }
}

format() {
  [ ! -d "$home/data/dfs" ] || return 0
  quietly "${java[@]}" -Dnamenode=namenode $hdfs.server.namenode.NameNode -format -nonInteractive
  [ -z "${HDFS_HA:-}" ] || cp -r "$home"/data/dfs/{namenode,namenode2}
}

launch() {
  case $1 in
  namenode*) spawn "$1" "${java[@]}" "-Dnamenode=$1" "$hdfs.server.namenode.NameNode" ;;
  datanode) spawn "$1" "${java[@]}" "$hdfs.server.datanode.DataNode" ;;
  kdc) spawn "$1" "${kdc[@]}" ;;
  esac
}

stop() {
  for server in datanode namenode namenode2 kdc; do crash $server; done
}

# is_ready reports whether a NameNode takes writes, or would if it were active.
is_ready() {
  local state
  state=$(curl -fs -m 5 --noproxy '*' "http://127.0.0.1:$((rpc_port[$1] + 1))/jmx?qry=Hadoop:service=NameNode,name=FSNamesystemState") &&
    [[ $state == *'"FSState" : "Operational"'* && $state == *'"NumLiveDataNodes" : 1'* && $state != *'"CapacityTotal" : 0'* ]]
}

await_namenode() {
  local deadline=$((SECONDS + 90))
  while ((SECONDS < deadline)) && is_running "$1" && is_running datanode; do
    is_ready "$1" && return
    sleep 0.2
  done
  echo "HDFS did not come up on the ports from $port:" >&2
  tail -n 20 "$home"/*.log >&2
  stop
  return 1
}

haadmin() { as_superuser quietly "${java[@]}" $hdfs.tools.DFSHAAdmin "$@"; }

# It does not ask the other NameNode, which must be dead, frozen or demoted.
activate() { haadmin -transitionToActive --forceactive "$1"; }

start() {
  install_hadoop
  configure
  [ -z "${HDFS_KERBEROS:-}" ] || start_kerberos
  format
  for server in "${namenodes[@]}" datanode; do launch "$server"; done
  for server in "${namenodes[@]}"; do await_namenode "$server"; done
  [ -z "${HDFS_HA:-}" ] || activate namenode
  echo "$url"
}

restart() {
  launch "$1"
  case $1 in
  namenode*) await_namenode "$1" ;;
  datanode) for server in "${namenodes[@]}"; do await_namenode "$server"; done ;;
  kdc) await_kdc ;;
  esac
}

usage() {
  sed -n '2,/^set /s/^# \?//p' "$0" >&2
  exit 2
}

case ${1:-} in
kill | restart | freeze | thaw | activate | demote) [[ $# == 2 && $2 =~ ^(namenode2?|datanode|kdc)$ ]] || usage ;;
esac
case ${1:-} in
install) install_hadoop && install_kerberos ;;
start) start ;;
stop) stop ;;
env) printf 'export %s=%q\n' HADOOP_CONF_DIR "$home/conf" ${HDFS_KERBEROS:+KRB5_CONFIG "$KRB5_CONFIG" LOGPOND_HDFS_KEYTAB "$realm_home/logpond.keytab"} ;;
kill) crash "$2" ;;
restart) restart "$2" ;;
freeze) signal STOP "$2" ;;
thaw) signal CONT "$2" ;;
activate) activate "$2" ;;
demote) haadmin -transitionToStandby "$2" ;;
kerberos) PATH=$krb5/bin:$krb5/sbin "${@:2}" ;;
*) usage ;;
esac

#!/usr/bin/env bash
# Runs a real Trino 434 on 127.0.0.1, for tests: a coordinator that runs no
# tasks, one worker, and a Delta Lake catalog named delta, which the user
# reader may only read. Needs Linux, Java 17, curl and, the first time, micromamba.
#
#   install  fetch Trino, if it is not there yet
#   start    install if needed, start, print the coordinator's URL
#   stop     stop both servers; what is registered stays in $RUN/trino
#
#   TRINO_PORT     the coordinator's port, and the next is the worker's (default 18080)
#   TRINO_CATALOG  more lines for the catalog's properties, such as those for S3
#   CACHE          where Trino is installed (default ~/.cache/logpond-services)
#   RUN            where configuration, the metastore and logs go (default $CACHE/run)
set -euo pipefail

cache=${CACHE:-$HOME/.cache/logpond-services}
home=$(realpath -m "${RUN:-$cache/run}/trino")
port=${TRINO_PORT:-18080}
url=http://127.0.0.1:$port
server=$cache/trino/opt/trino-server
# These favour a quick start over a long run. Trino insists on G1.
java=(java -Xms512m -Xmx1g -XX:+UseG1GC -XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=128m
  -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote -XX:-UsePerfData
  -Djdk.attach.allowAttachSelf=true -Djava.net.preferIPv4Stack=true -Dfile.encoding=UTF-8
  -Dcom.amazonaws.sdk.disableEc2Metadata=true -Daws.disableEc2Metadata=true -cp "$server/lib/*")

source "$(dirname "$0")/servers.sh"

install() {
  [ -d "$server/lib" ] ||
    micromamba create -q -y -r "$cache/mamba" -p "$cache/trino" -c conda-forge --no-deps trino-server=434 >&2
}

node_properties() {
  cat <<PROPERTIES
node.environment=test
node.id=$1
node.bind-ip=127.0.0.1
node.internal-address=127.0.0.1
http-server.http.port=$2
http-server.log.enabled=false
discovery.uri=$url
plugin.dir=$home/plugin
PROPERTIES
}

configure() {
  mkdir -p "$home"/{etc/catalog,plugin,metastore}
  ln -sfn "$server/plugin/delta-lake" "$home/plugin/delta-lake"
  {
    node_properties coordinator "$port"
    printf '%s\n' coordinator=true node-scheduler.include-coordinator=false web-ui.enabled=false
  } >"$home/etc/coordinator.properties"
  {
    node_properties worker $((port + 1))
    echo coordinator=false
  } >"$home/etc/worker.properties"
  cat >"$home/etc/catalog/delta.properties" <<PROPERTIES
connector.name=delta_lake
hive.metastore=file
hive.metastore.catalog.dir=file://$home/metastore
delta.register-table-procedure.enabled=true
${TRINO_CATALOG:-}
PROPERTIES
  printf '%s\n' access-control.name=file "security.config-file=$home/etc/rules.json" >"$home/etc/access-control.properties"
  echo '{"catalogs": [{"user": "reader", "allow": "read-only"}, {"allow": "all"}], "procedures": [{"user": "(?!reader$).*", "privileges": ["EXECUTE"]}]}' >"$home/etc/rules.json"
}

launch() {
  cd "$home"
  AWS_EC2_METADATA_DISABLED=true spawn "$1" "${java[@]}" -Dconfig="$home/etc/$1.properties" io.trino.server.TrinoServer
}

stop() {
  crash worker
  crash coordinator
}

get() { curl -fs -m 5 --noproxy '*' -H 'X-Trino-User: test' "$@"; }

# The coordinator learns of the worker some seconds after both have started.
has_worker() {
  local reply next='"nextUri":"([^"]+)"'
  [[ $(get "http://127.0.0.1:$((port + 1))/v1/info") == *'"starting":false'* ]] || return
  reply=$(get "$url/v1/statement" -d "SELECT 'ready' FROM system.runtime.nodes WHERE NOT coordinator AND state = 'active'") || return
  while [[ $reply != *'[["ready"]]'* && $reply =~ $next ]]; do reply=$(get "${BASH_REMATCH[1]}") || return; done
  [[ $reply == *'[["ready"]]'* ]]
}

await_cluster() {
  local deadline=$((SECONDS + 240))
  while ((SECONDS < deadline)) && is_running coordinator && is_running worker; do
    has_worker && return
    sleep 0.3
  done
  echo "Trino did not come up on ports $port and $((port + 1)):" >&2
  tail -n 30 "$home"/{coordinator,worker}.log >&2
  stop
  return 1
}

case "$*" in
install) install ;;
start)
  install
  configure
  launch coordinator
  launch worker
  await_cluster
  echo "$url"
  ;;
stop) stop ;;
*)
  echo "usage: $0 install | start | stop" >&2
  exit 2
  ;;
esac

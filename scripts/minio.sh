#!/usr/bin/env bash
# Runs a real MinIO on 127.0.0.1, for tests and benchmarks, with the bucket
# "logpond", the access key "test" and the secret key "testsecret". Needs Linux,
# curl 7.75 or later and, the first time, micromamba.
#
#   install  fetch MinIO, if it is not there yet
#   start    install if needed, start, print the endpoint
#   stop     stop the server; the data stays in $RUN/minio
#
#   S3_PORT  the port (default 18333)
#   CACHE    where MinIO is installed (default ~/.cache/logpond-services)
#   RUN      where data and logs go (default $CACHE/run)
set -euo pipefail

cache=${CACHE:-$HOME/.cache/logpond-services}
home=$(realpath -m "${RUN:-$cache/run}/minio")
port=${S3_PORT:-18333}
endpoint=http://127.0.0.1:$port
minio=$cache/minio/bin/minio
access_key=test secret_key=testsecret

source "$(dirname "$0")/servers.sh"

install() {
  [ -x "$minio" ] ||
    micromamba create -q -y -r "$cache/mamba" -p "$cache/minio" -c conda-forge minio-server=2025.01.20.14.49.07 >&2
}

launch() {
  mkdir -p "$home/data"
  MINIO_ROOT_USER=$access_key MINIO_ROOT_PASSWORD=$secret_key MINIO_UPDATE=off MINIO_CALLHOME_ENABLE=off MINIO_BROWSER=off \
    spawn server "$minio" server --quiet --certs-dir "$home/certs" --address "127.0.0.1:$port" "$home/data"
}

stop() { crash server; }

# 409 means that the bucket is left from an earlier start.
makes_bucket() {
  local status
  status=$(curl -s -m 5 --noproxy '*' -o /dev/null -w '%{http_code}' -X PUT -H 'x-amz-content-sha256: UNSIGNED-PAYLOAD' \
    --aws-sigv4 aws:amz:us-east-1:s3 --user "$access_key:$secret_key" "$endpoint/logpond") && [[ $status == 200 || $status == 409 ]]
}

await_server() {
  local deadline=$((SECONDS + 60))
  while ((SECONDS < deadline)) && is_running server; do
    makes_bucket && is_running server && return
    sleep 0.1
  done
  echo "MinIO did not come up on port $port:" >&2
  tail -n 20 "$home/server.log" >&2
  stop
  return 1
}

case "$*" in
install) install ;;
start)
  install
  launch
  await_server
  echo "$endpoint"
  ;;
stop) stop ;;
*)
  echo "usage: $0 install | start | stop" >&2
  exit 2
  ;;
esac

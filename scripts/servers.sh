# Sourced by the scripts that run servers. Each server has a name, keeps NAME.pid
# and NAME.log in $home, and has a path below $home on its command line.

# The command line is checked because a stale pid may belong to another process by now.
is_running() {
  [ -f "$home/$1.pid" ] && grep -qsaF "$home/" "/proc/$(cat "$home/$1.pid")/cmdline"
}

# spawn NAME COMMAND... does nothing if the server is running.
spawn() {
  is_running "$1" && return
  "${@:2}" </dev/null >>"$home/$1.log" 2>&1 &
  echo $! >"$home/$1.pid"
  until is_running "$1" || ! kill -0 $! 2>/dev/null; do sleep 0.02; done
}

# signal SIGNAL NAME
signal() {
  if is_running "$2"; then kill "-$1" "$(cat "$home/$2.pid")"; fi
}

crash() {
  signal KILL "$1"
  while is_running "$1"; do sleep 0.05; done
  rm -f "$home/$1.pid"
}

# The part of hdfs.sh that gives its cluster a KDC of its own, on loopback.
#
# The realm LOGPOND.TEST has the servers' principal hdfs/localhost, and the user
# logpond, who may write anywhere. It trusts the users of the realm PEOPLE.TEST.
# The keytabs and krb5.conf are in $RUN/hdfs/conf/kerberos.
#
#   KDC_CLOCK_OFFSET  seconds by which the KDC's clock is wrong (default 0)

krb5=$cache/krb5
realm_home=$home/conf/kerberos
realms=(LOGPOND.TEST PEOPLE.TEST)
kdc_address=127.0.0.1:$((port + 7))
kdc=("$krb5/sbin/krb5kdc" -n -P "$realm_home/pid" -T "${KDC_CLOCK_OFFSET:-0}" -r "${realms[0]}" -r "${realms[1]}")
export KRB5_CONFIG=$realm_home/krb5.conf KRB5_KDC_PROFILE=$realm_home/kdc.conf
java+=(${HDFS_KERBEROS:+--add-exports=java.security.jgss/sun.security.krb5=ALL-UNNAMED "-Djava.security.krb5.conf=$KRB5_CONFIG" "-Dkeytab=$realm_home/hdfs.keytab"})

install_kerberos() {
  [ -x "$krb5/sbin/krb5kdc" ] ||
    micromamba create -q -y -r "$cache/mamba" -p "$krb5" -c conda-forge krb5=1.22.2 >&2
}

kerberos_settings() {
  echo hadoop.security.authentication=kerberos dfs.block.access.token.enable=true dfs.data.transfer.protection=authentication
  echo hadoop.user.group.static.mapping.overrides=logpond=supergroup
  echo 'hadoop.security.auth_to_local=RULE:[1:$1]RULE:[2:$1]'
  echo ignore.secure.ports.for.testing=true # lets the DataNode's web port do without TLS
  for server in namenode datanode; do
    echo "dfs.$server.kerberos.principal=hdfs/_HOST@${realms[0]}"
    echo "dfs.$server.keytab.file=\${keytab}"
  done
}

configure_kerberos() {
  cat >"$KRB5_CONFIG" <<CONF
[libdefaults]
  default_realm = ${realms[0]}
  dns_lookup_kdc = false
  dns_lookup_realm = false
  dns_canonicalize_hostname = false
  rdns = false
[realms]
$(printf "  %s = {\n    kdc = $kdc_address\n  }\n" "${realms[@]}")
CONF
  cat >"$KRB5_KDC_PROFILE" <<CONF
[kdcdefaults]
  kdc_listen = $kdc_address
  kdc_tcp_listen = $kdc_address
[logging]
  default = STDERR
[realms]
CONF
  for realm in "${realms[@]}"; do
    cat >>"$KRB5_KDC_PROFILE" <<CONF
  $realm = {
    database_name = $realm_home/$realm
    key_stash_file = $realm_home/$realm.stash
    max_renewable_life = 7d
    default_principal_flags = +preauth
  }
CONF
  done
}

create_realms() {
  for realm in "${realms[@]}"; do
    quietly "$krb5/sbin/kdb5_util" -r "$realm" -P for-tests create -s
    quietly "$krb5/sbin/kadmin.local" -r "$realm" addprinc -pw for-tests "krbtgt/${realms[0]}@${realms[1]}"
  done
  for principal in hdfs/localhost logpond; do
    quietly "$krb5/sbin/kadmin.local" addprinc -randkey $principal
    quietly "$krb5/sbin/kadmin.local" ktadd -k "$realm_home/${principal%/*}.keytab" $principal
  done
}

await_kdc() {
  until (: <>"/dev/tcp/${kdc_address/://}") 2>/dev/null; do
    is_running kdc || { tail -n 20 "$home/kdc.log" >&2; return 1; }
    sleep 0.05
  done
}

start_kerberos() {
  install_kerberos
  mkdir -p "$realm_home"
  configure_kerberos
  [ -f "$realm_home/logpond.keytab" ] || create_realms
  restart kdc
}

# as_superuser runs a command with the servers' own ticket.
as_superuser() {
  local -x KRB5CCNAME=$realm_home/hdfs.cache
  [ -z "${HDFS_KERBEROS:-}" ] || "$krb5/bin/kinit" -k -t "$realm_home/hdfs.keytab" hdfs/localhost
  "$@"
}

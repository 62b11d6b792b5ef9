# shellcheck shell=bash
# One RabbitMQ node. Ports: 0 AMQP, 1 AMQPS, 2 management, 3 management over TLS, 4 distribution, 5 epmd.

RABBITMQ=rabbitmq-${DLQ_RABBITMQ_VERSION:-4.2.5}

rabbitmq_install() {
  conda_install "$RABBITMQ" lib/rabbitmq/sbin/rabbitmq-server "rabbitmq-server=${RABBITMQ#rabbitmq-}"
}

rabbitmq_configure() {
  local prefix
  echo "$RABBITMQ" >"$HERE/release"
  echo '[rabbitmq_management,rabbitmq_shovel,rabbitmq_shovel_management,rabbitmq_auth_mechanism_ssl].' >"$HERE/plugins"
  {
    cat <<END
listeners.tcp.1 = 127.0.0.1:${PORTS[0]}
listeners.ssl.1 = 127.0.0.1:${PORTS[1]}
management.tcp.ip = 127.0.0.1
management.tcp.port = ${PORTS[2]}
management.ssl.ip = 127.0.0.1
management.ssl.port = ${PORTS[3]}
distribution.listener.interface = 127.0.0.1
auth_mechanisms.1 = PLAIN
auth_mechanisms.2 = EXTERNAL
ssl_cert_login_from = common_name
END
    for prefix in ssl_options management.ssl; do
      cat <<END
$prefix.cacertfile = $CERTS/ca.pem
$prefix.certfile = $CERTS/server.pem
$prefix.keyfile = $CERTS/server.key
$prefix.verify = verify_peer
$prefix.fail_if_no_peer_cert = true
END
    done
    echo "${DLQ_RABBITMQ_EXTRA:-}"
  } >"$HERE/rabbitmq.conf"
}

# Runs one of RabbitMQ's programs against this node.
rabbitmq_run() {
  local prefix
  prefix=$CACHE/$(cat "$HERE/release")
  # Without the +sbwt flags, idle schedulers spin.
  local erlang='+sbwt none +sbwtdcpu none +sbwtdio none -kernel inet_dist_use_interface {127,0,0,1} -start_epmd false'
  exec env PATH="$prefix/bin:$prefix/lib/rabbitmq/sbin:$PATH" HOME="$HERE" LANG=C.UTF-8 \
    RABBITMQ_NODENAME=dlq@localhost RABBITMQ_DIST_PORT="${PORTS[4]}" \
    ERL_EPMD_ADDRESS=127.0.0.1 ERL_EPMD_PORT="${PORTS[5]}" \
    RABBITMQ_CONFIG_FILE="$HERE/rabbitmq.conf" RABBITMQ_ENABLED_PLUGINS_FILE="$HERE/plugins" \
    RABBITMQ_MNESIA_BASE="$HERE/data" RABBITMQ_LOG_BASE="$HERE" RABBITMQ_LOGS=- \
    RABBITMQ_PID_FILE="$HERE/1-node.pid" \
    RABBITMQ_CTL_ERL_ARGS="$erlang" RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS="$erlang" "$@"
}

rabbitmq_launch() {
  background 3-epmd rabbitmq_run epmd
  background 2-server rabbitmq_run rabbitmq-server
}

rabbitmq_put() {
  curl -fsS --noproxy '*' -u guest:guest -X PUT -H 'content-type: application/json' -d "$2" \
    "http://127.0.0.1:${PORTS[2]}/api/$1"
}

rabbitmq_ready() {
  grep -qs 'Server startup complete' "$HERE/log" &&
    rabbitmq_put "users/$CLIENT_NAME" '{"password_hash": "", "tags": "management"}' &&
    rabbitmq_put "permissions/%2f/$CLIENT_NAME" '{"configure": ".*", "write": ".*", "read": ".*"}'
}

rabbitmq_env() {
  show RABBITMQ_URL "amqp://guest:guest@127.0.0.1:${PORTS[0]}/%2f"
  show RABBITMQ_TLS_URL "amqps://guest:guest@localhost:${PORTS[1]}/%2f"
  show RABBITMQ_MANAGEMENT "http://127.0.0.1:${PORTS[2]}"
  show RABBITMQ_TLS_MANAGEMENT "https://localhost:${PORTS[3]}"
  show RABBITMQ_VERSION "$(sed 's/^rabbitmq-//' "$HERE/release")"
}

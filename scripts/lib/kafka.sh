# shellcheck shell=bash
# One Kafka node. Ports: 0 plain text, 1 controller, 2 TLS with client certificates, 3 SASL, 4 SASL over TLS.

KAFKA_VERSION=4.4.0

kafka_install() {
  maven_install "kafka-$KAFKA_VERSION" "org.apache.kafka:kafka_2.13:$KAFKA_VERSION" \
    "org.apache.kafka:kafka-tools:$KAFKA_VERSION" org.apache.logging.log4j:log4j-slf4j-impl:2.25.5
}

kafka_run() {
  jvm -Dlog4j2.level=INFO -cp "$CACHE/kafka-$KAFKA_VERSION/libs/*" "$@"
}

kafka_configure() {
  local listener user mechanism scram=() security=org.apache.kafka.common.security
  {
    cat <<END
process.roles=broker,controller
node.id=1
log.dirs=$HERE/data
listeners=PLAINTEXT://127.0.0.1:${PORTS[0]},CONTROLLER://127.0.0.1:${PORTS[1]},SSL://127.0.0.1:${PORTS[2]},SASL_PLAINTEXT://127.0.0.1:${PORTS[3]},SASL_SSL://127.0.0.1:${PORTS[4]}
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SSL:SSL,SASL_PLAINTEXT:SASL_PLAINTEXT,SASL_SSL:SASL_SSL
controller.listener.names=CONTROLLER
controller.quorum.bootstrap.servers=127.0.0.1:${PORTS[1]}
inter.broker.listener.name=PLAINTEXT
ssl.keystore.type=PEM
ssl.keystore.location=$CERTS/server-bundle.pem
ssl.truststore.type=PEM
ssl.truststore.location=$CERTS/ca.pem
listener.name.ssl.ssl.client.auth=required
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS;User:dlq;User:CN=$CLIENT_NAME
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.state.log.num.partitions=1
share.coordinator.state.topic.replication.factor=1
share.coordinator.state.topic.min.isr=1
group.initial.rebalance.delay.ms=0
log.cleaner.dedupe.buffer.size=4194304
log.index.size.max.bytes=1048576
num.network.threads=1
num.io.threads=4
END
    for listener in sasl_plaintext sasl_ssl; do
      echo "listener.name.$listener.plain.sasl.jaas.config=$security.plain.PlainLoginModule required user_dlq=\"$PASSWORD\" user_limited=\"$PASSWORD\";"
      for mechanism in 256 512; do
        echo "listener.name.$listener.scram-sha-$mechanism.sasl.jaas.config=$security.scram.ScramLoginModule required;"
      done
    done
    echo "${DLQ_KAFKA_EXTRA:-}"
  } >"$HERE/server.properties"
  for user in dlq limited; do
    for mechanism in 256 512; do scram+=(--add-scram "SCRAM-SHA-$mechanism=[name=$user,password=$PASSWORD]"); done
  done
  (kafka_run kafka.tools.StorageTool format --standalone --cluster-id "$(openssl rand -hex 11 | cut -c1-21)A" \
    --config "$HERE/server.properties" "${scram[@]}") >"$HERE/log" 2>&1 || fail_with_log "cannot format its storage"
}

kafka_launch() { background server kafka_run kafka.Kafka "$HERE/server.properties"; }

kafka_ready() { grep -qs 'Kafka Server started' "$HERE/log"; }

kafka_env() {
  show KAFKA "127.0.0.1:${PORTS[0]}"
  show KAFKA_SSL "127.0.0.1:${PORTS[2]}"
  show KAFKA_SASL "127.0.0.1:${PORTS[3]}"
  show KAFKA_SASL_SSL "127.0.0.1:${PORTS[4]}"
  show KAFKA_LIBS "$CACHE/kafka-$KAFKA_VERSION/libs"
}

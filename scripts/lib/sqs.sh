# shellcheck shell=bash
# ElasticMQ, an SQS server. It keeps messages in memory, so a restart empties it.

ELASTICMQ_VERSION=1.7.1

sqs_install() {
  maven_install "elasticmq-$ELASTICMQ_VERSION" "org.elasticmq:elasticmq-server_2.13:$ELASTICMQ_VERSION"
}

sqs_configure() {
  cat >"$HERE/sqs.conf" <<END
include classpath("application.conf")
node-address { protocol = http, host = "127.0.0.1", port = ${PORTS[0]}, context-path = "" }
rest-sqs { enabled = true, bind-port = ${PORTS[0]}, bind-hostname = "127.0.0.1", sqs-limits = strict }
rest-stats { enabled = false }
aws { region = us-east-1, accountId = 000000000000 }
${DLQ_SQS_EXTRA:-}
END
}

sqs_launch() {
  background server jvm -Dconfig.file="$HERE/sqs.conf" -cp "$CACHE/elasticmq-$ELASTICMQ_VERSION/libs/*" \
    org.elasticmq.server.Main
}

sqs_ready() { grep -qs 'ElasticMQ server .* started' "$HERE/log"; }

sqs_env() { show SQS_ENDPOINT "http://127.0.0.1:${PORTS[0]}"; }

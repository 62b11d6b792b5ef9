# Print an optspec for argparse to handle cmd's options that are independent of any subcommand.
function __fish_dlq_global_optspecs
    string join \n broker= profile= format= config= state-dir= identity= v/verbose user= password-env= password-file= password-command= tls ca-file= cert-file= key-file= sasl-mechanism= management= delivery-limit= aws-profile= kafka-properties= ledger= h/help V/version
end

function __fish_dlq_needs_command
    # Figure out if the current invocation already has a command.
    set -l cmd (commandline -opc)
    set -e cmd[1]
    argparse -s (__fish_dlq_global_optspecs) -- $cmd 2>/dev/null
    or return
    if set -q argv[1]
        # Also print the command, so this can be used to figure out what it is.
        echo $argv[1]
        return 1
    end
    return 0
end

function __fish_dlq_using_subcommand
    set -l cmd (__fish_dlq_needs_command)
    test -z "$cmd"
    and return 1
    contains -- $cmd[1] $argv
end

complete -c dlq -n "__fish_dlq_needs_command" -l broker -d 'amqp://HOST, amqps://HOST, sqs://REGION, kafka://HOST:PORT or file:DIR [env: DLQ_BROKER]' -r
complete -c dlq -n "__fish_dlq_needs_command" -l profile -d 'A broker named in the config [env: DLQ_PROFILE]' -r
complete -c dlq -n "__fish_dlq_needs_command" -l format -d 'How to print results [default: table]' -r -f -a "table\t''
json\t''
jsonl\t''
markdown\t''
csv\t''
prometheus\t'For `check` only'"
complete -c dlq -n "__fish_dlq_needs_command" -l config -d 'Profiles and policy [env: DLQ_CONFIG] [default: ~/.config/dlq/config.toml]' -r -F
complete -c dlq -n "__fish_dlq_needs_command" -l state-dir -d 'Where the audit file and archives are kept [env: DLQ_STATE_DIR] [default: ~/.local/state/dlq]' -r -F
complete -c dlq -n "__fish_dlq_needs_command" -l identity -d 'Another age key that opens archives and exports, such as the team\'s' -r -F
complete -c dlq -n "__fish_dlq_needs_command" -l user -d 'Log in as this user; the password comes from DLQ_PASSWORD, a flag below or a prompt' -r
complete -c dlq -n "__fish_dlq_needs_command" -l password-env -d 'Read the password from this environment variable' -r
complete -c dlq -n "__fish_dlq_needs_command" -l password-file -d 'Read the password from the first line of this file' -r -F
complete -c dlq -n "__fish_dlq_needs_command" -l password-command -d 'Read the password from the first line that this shell command prints' -r
complete -c dlq -n "__fish_dlq_needs_command" -l ca-file -d 'Trust the certificate authorities in this PEM file' -r -F
complete -c dlq -n "__fish_dlq_needs_command" -l cert-file -d 'Present this PEM client certificate' -r -F
complete -c dlq -n "__fish_dlq_needs_command" -l key-file -d 'The PEM key of the client certificate' -r -F
complete -c dlq -n "__fish_dlq_needs_command" -l sasl-mechanism -d 'PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, AWS_MSK_IAM or EXTERNAL' -r
complete -c dlq -n "__fish_dlq_needs_command" -l management -d 'RabbitMQ: the HTTP API [env: DLQ_MANAGEMENT] [default: the same host\'s usual port]' -r
complete -c dlq -n "__fish_dlq_needs_command" -l delivery-limit -d 'RabbitMQ: a quorum queue\'s delivery limit, where the HTTP API cannot tell' -r
complete -c dlq -n "__fish_dlq_needs_command" -l aws-profile -d 'SQS and MSK: the AWS profile' -r
complete -c dlq -n "__fish_dlq_needs_command" -l kafka-properties -d 'Kafka: a Java or librdkafka client properties file' -r -F
complete -c dlq -n "__fish_dlq_needs_command" -l ledger -d 'Kafka: where handled records are marked [default: dlq-ledger]' -r
complete -c dlq -n "__fish_dlq_needs_command" -s v -l verbose -d 'Log what is going on to stderr; twice for more'
complete -c dlq -n "__fish_dlq_needs_command" -l tls -d 'Kafka: connect over TLS (RabbitMQ: use amqps://)'
complete -c dlq -n "__fish_dlq_needs_command" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c dlq -n "__fish_dlq_needs_command" -s V -l version -d 'Print version'
complete -c dlq -n "__fish_dlq_needs_command" -f -a "group" -d 'Show why the messages died: the causes, biggest first'
complete -c dlq -n "__fish_dlq_needs_command" -f -a "inspect" -d 'List messages, 20 unless --limit or --all is given; with --id, show one in full'
complete -c dlq -n "__fish_dlq_needs_command" -f -a "dry-run" -d 'Show what replay would do with the same flags; sends nothing'
complete -c dlq -n "__fish_dlq_needs_command" -f -a "replay" -d 'Send messages back to the queue that they failed in, slowly at first, and stop if they fail again'
complete -c dlq -n "__fish_dlq_needs_command" -f -a "discard" -d 'Archive messages and remove them, on the record'
complete -c dlq -n "__fish_dlq_needs_command" -f -a "quarantine" -d 'Set messages aside for review, with their failure data and source'
complete -c dlq -n "__fish_dlq_needs_command" -f -a "restore" -d 'Put an operation\'s archived originals back in their dead-letter queue, each at most once'
complete -c dlq -n "__fish_dlq_needs_command" -f -a "status" -d 'Show who holds a queue, and how your recent operations went'
complete -c dlq -n "__fish_dlq_needs_command" -f -a "stop" -d 'Stop whatever is changing a queue, from any machine; never asks'
complete -c dlq -n "__fish_dlq_needs_command" -f -a "report" -d 'Write up an operation for the incident channel, with its outcomes brought up to date'
complete -c dlq -n "__fish_dlq_needs_command" -f -a "export" -d 'Copy a queue to a folder, to study with --broker file:DIR; the queue stays as it is'
complete -c dlq -n "__fish_dlq_needs_command" -f -a "approve" -d 'Read a plan that someone else saved, and sign it with your SSH key'
complete -c dlq -n "__fish_dlq_needs_command" -f -a "audit" -d 'Show who did what on this machine, or check that the record is intact'
complete -c dlq -n "__fish_dlq_needs_command" -f -a "prune" -d 'Delete archived messages whose retention is over; they can then no longer be restored'
complete -c dlq -n "__fish_dlq_needs_command" -f -a "demo" -d 'Walk through an incident in a sandbox; needs no broker and no config'
complete -c dlq -n "__fish_dlq_needs_command" -f -a "completions" -d 'Print the completion script for a shell'
complete -c dlq -n "__fish_dlq_needs_command" -f -a "list" -d 'Find the dead-letter queues, most urgent first'
complete -c dlq -n "__fish_dlq_needs_command" -f -a "check" -d 'Check queues against thresholds, for cron, CI and monitoring'
complete -c dlq -n "__fish_dlq_needs_command" -f -a "doctor" -d 'Audit the dead-letter set-up, with a fix for each finding'
complete -c dlq -n "__fish_dlq_needs_command" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c dlq -n "__fish_dlq_using_subcommand group" -l by -d 'Group by these instead of the cause: envelope fields (source, event_type, key, ...), header:NAME, a .path in the body, or the body\'s shape' -r
complete -c dlq -n "__fish_dlq_using_subcommand group" -l group -d 'In this group, by the ID that `dlq group` shows' -r
complete -c dlq -n "__fish_dlq_using_subcommand group" -l reason -d 'With this reason code or exception type' -r
complete -c dlq -n "__fish_dlq_using_subcommand group" -l class -d 'Of this class' -r -f -a "transient\t''
permanent\t''
backpressure\t''
unknown\t''"
complete -c dlq -n "__fish_dlq_using_subcommand group" -l source -d 'That failed in this queue or topic' -r
complete -c dlq -n "__fish_dlq_using_subcommand group" -l event-type -d 'Of this event type' -r
complete -c dlq -n "__fish_dlq_using_subcommand group" -l schema-version -d 'Of this schema version' -r
complete -c dlq -n "__fish_dlq_using_subcommand group" -l consumer -d 'That this consumer failed on' -r
complete -c dlq -n "__fish_dlq_using_subcommand group" -l consumer-version -d 'That this version of the consumer failed on' -r
complete -c dlq -n "__fish_dlq_using_subcommand group" -l id -d 'With this message ID, or on Kafka at this PARTITION:OFFSET' -r
complete -c dlq -n "__fish_dlq_using_subcommand group" -l key -d 'With this key or FIFO group; hex:00ff for a binary one' -r
complete -c dlq -n "__fish_dlq_using_subcommand group" -l since -d 'That failed at or after this time: 2h, 2026-03-04, "2026-03-04 05:06" (UTC)' -r
complete -c dlq -n "__fish_dlq_using_subcommand group" -l until -d 'That failed at or before this time' -r
complete -c dlq -n "__fish_dlq_using_subcommand group" -l grep -d 'Whose body, headers, key or error match this regular expression' -r
complete -c dlq -n "__fish_dlq_using_subcommand group" -l where -d 'For whose decoded body this jq expression is true: \'.amount > 100\'' -r
complete -c dlq -n "__fish_dlq_using_subcommand group" -l limit -d 'No more than the first N that match' -r
complete -c dlq -n "__fish_dlq_using_subcommand group" -l scan-limit -d 'RabbitMQ and SQS: the most messages to hold at once [default: 100000]' -r
complete -c dlq -n "__fish_dlq_using_subcommand group" -l broker -d 'amqp://HOST, amqps://HOST, sqs://REGION, kafka://HOST:PORT or file:DIR [env: DLQ_BROKER]' -r
complete -c dlq -n "__fish_dlq_using_subcommand group" -l profile -d 'A broker named in the config [env: DLQ_PROFILE]' -r
complete -c dlq -n "__fish_dlq_using_subcommand group" -l format -d 'How to print results [default: table]' -r -f -a "table\t''
json\t''
jsonl\t''
markdown\t''
csv\t''
prometheus\t'For `check` only'"
complete -c dlq -n "__fish_dlq_using_subcommand group" -l config -d 'Profiles and policy [env: DLQ_CONFIG] [default: ~/.config/dlq/config.toml]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand group" -l state-dir -d 'Where the audit file and archives are kept [env: DLQ_STATE_DIR] [default: ~/.local/state/dlq]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand group" -l identity -d 'Another age key that opens archives and exports, such as the team\'s' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand group" -l user -d 'Log in as this user; the password comes from DLQ_PASSWORD, a flag below or a prompt' -r
complete -c dlq -n "__fish_dlq_using_subcommand group" -l password-env -d 'Read the password from this environment variable' -r
complete -c dlq -n "__fish_dlq_using_subcommand group" -l password-file -d 'Read the password from the first line of this file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand group" -l password-command -d 'Read the password from the first line that this shell command prints' -r
complete -c dlq -n "__fish_dlq_using_subcommand group" -l ca-file -d 'Trust the certificate authorities in this PEM file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand group" -l cert-file -d 'Present this PEM client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand group" -l key-file -d 'The PEM key of the client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand group" -l sasl-mechanism -d 'PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, AWS_MSK_IAM or EXTERNAL' -r
complete -c dlq -n "__fish_dlq_using_subcommand group" -l management -d 'RabbitMQ: the HTTP API [env: DLQ_MANAGEMENT] [default: the same host\'s usual port]' -r
complete -c dlq -n "__fish_dlq_using_subcommand group" -l delivery-limit -d 'RabbitMQ: a quorum queue\'s delivery limit, where the HTTP API cannot tell' -r
complete -c dlq -n "__fish_dlq_using_subcommand group" -l aws-profile -d 'SQS and MSK: the AWS profile' -r
complete -c dlq -n "__fish_dlq_using_subcommand group" -l kafka-properties -d 'Kafka: a Java or librdkafka client properties file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand group" -l ledger -d 'Kafka: where handled records are marked [default: dlq-ledger]' -r
complete -c dlq -n "__fish_dlq_using_subcommand group" -l reveal -d 'Show payload values and secrets; this is audited'
complete -c dlq -n "__fish_dlq_using_subcommand group" -l all -d 'Every message that matches; alone, the whole queue'
complete -c dlq -n "__fish_dlq_using_subcommand group" -l rotate -d 'RabbitMQ: read a queue of any depth by moving its messages to the tail, archived first'
complete -c dlq -n "__fish_dlq_using_subcommand group" -l allow-redrive-policy -d 'SQS: read although the queue\'s own redrive policy counts every look as a receive'
complete -c dlq -n "__fish_dlq_using_subcommand group" -s v -l verbose -d 'Log what is going on to stderr; twice for more'
complete -c dlq -n "__fish_dlq_using_subcommand group" -l tls -d 'Kafka: connect over TLS (RabbitMQ: use amqps://)'
complete -c dlq -n "__fish_dlq_using_subcommand group" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l group -d 'In this group, by the ID that `dlq group` shows' -r
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l reason -d 'With this reason code or exception type' -r
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l class -d 'Of this class' -r -f -a "transient\t''
permanent\t''
backpressure\t''
unknown\t''"
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l source -d 'That failed in this queue or topic' -r
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l event-type -d 'Of this event type' -r
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l schema-version -d 'Of this schema version' -r
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l consumer -d 'That this consumer failed on' -r
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l consumer-version -d 'That this version of the consumer failed on' -r
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l id -d 'With this message ID, or on Kafka at this PARTITION:OFFSET' -r
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l key -d 'With this key or FIFO group; hex:00ff for a binary one' -r
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l since -d 'That failed at or after this time: 2h, 2026-03-04, "2026-03-04 05:06" (UTC)' -r
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l until -d 'That failed at or before this time' -r
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l grep -d 'Whose body, headers, key or error match this regular expression' -r
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l where -d 'For whose decoded body this jq expression is true: \'.amount > 100\'' -r
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l limit -d 'No more than the first N that match' -r
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l scan-limit -d 'RabbitMQ and SQS: the most messages to hold at once [default: 100000]' -r
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l broker -d 'amqp://HOST, amqps://HOST, sqs://REGION, kafka://HOST:PORT or file:DIR [env: DLQ_BROKER]' -r
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l profile -d 'A broker named in the config [env: DLQ_PROFILE]' -r
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l format -d 'How to print results [default: table]' -r -f -a "table\t''
json\t''
jsonl\t''
markdown\t''
csv\t''
prometheus\t'For `check` only'"
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l config -d 'Profiles and policy [env: DLQ_CONFIG] [default: ~/.config/dlq/config.toml]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l state-dir -d 'Where the audit file and archives are kept [env: DLQ_STATE_DIR] [default: ~/.local/state/dlq]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l identity -d 'Another age key that opens archives and exports, such as the team\'s' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l user -d 'Log in as this user; the password comes from DLQ_PASSWORD, a flag below or a prompt' -r
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l password-env -d 'Read the password from this environment variable' -r
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l password-file -d 'Read the password from the first line of this file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l password-command -d 'Read the password from the first line that this shell command prints' -r
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l ca-file -d 'Trust the certificate authorities in this PEM file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l cert-file -d 'Present this PEM client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l key-file -d 'The PEM key of the client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l sasl-mechanism -d 'PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, AWS_MSK_IAM or EXTERNAL' -r
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l management -d 'RabbitMQ: the HTTP API [env: DLQ_MANAGEMENT] [default: the same host\'s usual port]' -r
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l delivery-limit -d 'RabbitMQ: a quorum queue\'s delivery limit, where the HTTP API cannot tell' -r
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l aws-profile -d 'SQS and MSK: the AWS profile' -r
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l kafka-properties -d 'Kafka: a Java or librdkafka client properties file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l ledger -d 'Kafka: where handled records are marked [default: dlq-ledger]' -r
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l reveal -d 'Show payload values and secrets; this is audited'
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l all -d 'Every message that matches; alone, the whole queue'
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l rotate -d 'RabbitMQ: read a queue of any depth by moving its messages to the tail, archived first'
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l allow-redrive-policy -d 'SQS: read although the queue\'s own redrive policy counts every look as a receive'
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -s v -l verbose -d 'Log what is going on to stderr; twice for more'
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -l tls -d 'Kafka: connect over TLS (RabbitMQ: use amqps://)'
complete -c dlq -n "__fish_dlq_using_subcommand inspect" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l save-plan -d 'Save the exact messages, targets, edits and limits, for `approve` and --plan' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l plan-expires -d 'How long the saved plan can be approved and run' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l why -d 'The reason, for the record' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l plan -d 'Run a plan saved by `dlq dry-run --save-plan`' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l resume -d 'Continue a run that was stopped, with its ID, selection and flags' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l group -d 'In this group, by the ID that `dlq group` shows' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l reason -d 'With this reason code or exception type' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l class -d 'Of this class' -r -f -a "transient\t''
permanent\t''
backpressure\t''
unknown\t''"
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l source -d 'That failed in this queue or topic' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l event-type -d 'Of this event type' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l schema-version -d 'Of this schema version' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l consumer -d 'That this consumer failed on' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l consumer-version -d 'That this version of the consumer failed on' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l id -d 'With this message ID, or on Kafka at this PARTITION:OFFSET' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l key -d 'With this key or FIFO group; hex:00ff for a binary one' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l since -d 'That failed at or after this time: 2h, 2026-03-04, "2026-03-04 05:06" (UTC)' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l until -d 'That failed at or before this time' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l grep -d 'Whose body, headers, key or error match this regular expression' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l where -d 'For whose decoded body this jq expression is true: \'.amount > 100\'' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l limit -d 'No more than the first N that match' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l scan-limit -d 'RabbitMQ and SQS: the most messages to hold at once [default: 100000]' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l to -d 'Send to this queue instead of each message\'s own source' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l rate -d 'Most messages a second [default: 50]' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l batch -d 'Most messages sent but not yet removed, which is the most that a crash can repeat [default: a tenth of a second\'s worth, or what the round trip needs; 10000 at most]' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l edit -d 'Repair each JSON body with a jq filter; the archive keeps the original' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l canary -d 'Messages to try first [default: 5, or one for each group and target]' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l watch -d 'How long a failure takes to come back; also the length of a ramp stage [default: 5s, or what the source\'s retry settings need]' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l max-failure-rate -d 'Stop when more than this share of recent messages comes back [default: 10]' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l max-backlog -d 'Stop when a target has more messages waiting [default: 1000, or 20 seconds at --rate]' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l max-latency -d 'Stop when a message waits longer at its target [default: stop when a target takes none for three watches, and at least 15s]' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l probe -d 'Stop when this shell command fails; it is run about once a second' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l require-flag -d 'Send only while this flag is on: a file, or a flag named in the config' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l broker -d 'amqp://HOST, amqps://HOST, sqs://REGION, kafka://HOST:PORT or file:DIR [env: DLQ_BROKER]' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l profile -d 'A broker named in the config [env: DLQ_PROFILE]' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l format -d 'How to print results [default: table]' -r -f -a "table\t''
json\t''
jsonl\t''
markdown\t''
csv\t''
prometheus\t'For `check` only'"
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l config -d 'Profiles and policy [env: DLQ_CONFIG] [default: ~/.config/dlq/config.toml]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l state-dir -d 'Where the audit file and archives are kept [env: DLQ_STATE_DIR] [default: ~/.local/state/dlq]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l identity -d 'Another age key that opens archives and exports, such as the team\'s' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l user -d 'Log in as this user; the password comes from DLQ_PASSWORD, a flag below or a prompt' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l password-env -d 'Read the password from this environment variable' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l password-file -d 'Read the password from the first line of this file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l password-command -d 'Read the password from the first line that this shell command prints' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l ca-file -d 'Trust the certificate authorities in this PEM file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l cert-file -d 'Present this PEM client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l key-file -d 'The PEM key of the client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l sasl-mechanism -d 'PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, AWS_MSK_IAM or EXTERNAL' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l management -d 'RabbitMQ: the HTTP API [env: DLQ_MANAGEMENT] [default: the same host\'s usual port]' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l delivery-limit -d 'RabbitMQ: a quorum queue\'s delivery limit, where the HTTP API cannot tell' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l aws-profile -d 'SQS and MSK: the AWS profile' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l kafka-properties -d 'Kafka: a Java or librdkafka client properties file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l ledger -d 'Kafka: where handled records are marked [default: dlq-ledger]' -r
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l discard -d 'Plan a discard instead'
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l quarantine -d 'Plan a quarantine instead'
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l reveal -d 'Show payload values in the sample and the diff (audited)'
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -s y -l yes -d 'Do not ask; needed without a terminal'
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l all -d 'Every message that matches; alone, the whole queue'
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l rotate -d 'RabbitMQ: read a queue of any depth by moving its messages to the tail, archived first'
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l allow-redrive-policy -d 'SQS: read although the queue\'s own redrive policy counts every look as a receive'
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l allow-unmarked -d 'SQS: send a message that has no room for the attribute that would carry its only ID'
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l allow-reorder -d 'SQS FIFO: send a message although an earlier one of its group is not selected'
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l drop-user-id -d 'RabbitMQ: send without a user_id that this login may not claim'
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l no-guard -d 'No canary, ramp, watch or health stops: a bulk redrive at --rate'
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -s v -l verbose -d 'Log what is going on to stderr; twice for more'
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -l tls -d 'Kafka: connect over TLS (RabbitMQ: use amqps://)'
complete -c dlq -n "__fish_dlq_using_subcommand dry-run" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l why -d 'The reason, for the record' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l plan -d 'Run a plan saved by `dlq dry-run --save-plan`' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l resume -d 'Continue a run that was stopped, with its ID, selection and flags' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l group -d 'In this group, by the ID that `dlq group` shows' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l reason -d 'With this reason code or exception type' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l class -d 'Of this class' -r -f -a "transient\t''
permanent\t''
backpressure\t''
unknown\t''"
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l source -d 'That failed in this queue or topic' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l event-type -d 'Of this event type' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l schema-version -d 'Of this schema version' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l consumer -d 'That this consumer failed on' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l consumer-version -d 'That this version of the consumer failed on' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l id -d 'With this message ID, or on Kafka at this PARTITION:OFFSET' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l key -d 'With this key or FIFO group; hex:00ff for a binary one' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l since -d 'That failed at or after this time: 2h, 2026-03-04, "2026-03-04 05:06" (UTC)' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l until -d 'That failed at or before this time' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l grep -d 'Whose body, headers, key or error match this regular expression' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l where -d 'For whose decoded body this jq expression is true: \'.amount > 100\'' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l limit -d 'No more than the first N that match' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l scan-limit -d 'RabbitMQ and SQS: the most messages to hold at once [default: 100000]' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l to -d 'Send to this queue instead of each message\'s own source' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l rate -d 'Most messages a second [default: 50]' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l batch -d 'Most messages sent but not yet removed, which is the most that a crash can repeat [default: a tenth of a second\'s worth, or what the round trip needs; 10000 at most]' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l edit -d 'Repair each JSON body with a jq filter; the archive keeps the original' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l canary -d 'Messages to try first [default: 5, or one for each group and target]' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l watch -d 'How long a failure takes to come back; also the length of a ramp stage [default: 5s, or what the source\'s retry settings need]' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l max-failure-rate -d 'Stop when more than this share of recent messages comes back [default: 10]' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l max-backlog -d 'Stop when a target has more messages waiting [default: 1000, or 20 seconds at --rate]' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l max-latency -d 'Stop when a message waits longer at its target [default: stop when a target takes none for three watches, and at least 15s]' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l probe -d 'Stop when this shell command fails; it is run about once a second' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l require-flag -d 'Send only while this flag is on: a file, or a flag named in the config' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l broker -d 'amqp://HOST, amqps://HOST, sqs://REGION, kafka://HOST:PORT or file:DIR [env: DLQ_BROKER]' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l profile -d 'A broker named in the config [env: DLQ_PROFILE]' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l format -d 'How to print results [default: table]' -r -f -a "table\t''
json\t''
jsonl\t''
markdown\t''
csv\t''
prometheus\t'For `check` only'"
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l config -d 'Profiles and policy [env: DLQ_CONFIG] [default: ~/.config/dlq/config.toml]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l state-dir -d 'Where the audit file and archives are kept [env: DLQ_STATE_DIR] [default: ~/.local/state/dlq]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l identity -d 'Another age key that opens archives and exports, such as the team\'s' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l user -d 'Log in as this user; the password comes from DLQ_PASSWORD, a flag below or a prompt' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l password-env -d 'Read the password from this environment variable' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l password-file -d 'Read the password from the first line of this file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l password-command -d 'Read the password from the first line that this shell command prints' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l ca-file -d 'Trust the certificate authorities in this PEM file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l cert-file -d 'Present this PEM client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l key-file -d 'The PEM key of the client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l sasl-mechanism -d 'PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, AWS_MSK_IAM or EXTERNAL' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l management -d 'RabbitMQ: the HTTP API [env: DLQ_MANAGEMENT] [default: the same host\'s usual port]' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l delivery-limit -d 'RabbitMQ: a quorum queue\'s delivery limit, where the HTTP API cannot tell' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l aws-profile -d 'SQS and MSK: the AWS profile' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l kafka-properties -d 'Kafka: a Java or librdkafka client properties file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l ledger -d 'Kafka: where handled records are marked [default: dlq-ledger]' -r
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l editor -d 'Repair the one selected message in $EDITOR'
complete -c dlq -n "__fish_dlq_using_subcommand replay" -s y -l yes -d 'Do not ask; needed without a terminal'
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l all -d 'Every message that matches; alone, the whole queue'
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l rotate -d 'RabbitMQ: read a queue of any depth by moving its messages to the tail, archived first'
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l allow-redrive-policy -d 'SQS: read although the queue\'s own redrive policy counts every look as a receive'
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l allow-unmarked -d 'SQS: send a message that has no room for the attribute that would carry its only ID'
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l allow-reorder -d 'SQS FIFO: send a message although an earlier one of its group is not selected'
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l drop-user-id -d 'RabbitMQ: send without a user_id that this login may not claim'
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l no-guard -d 'No canary, ramp, watch or health stops: a bulk redrive at --rate'
complete -c dlq -n "__fish_dlq_using_subcommand replay" -s v -l verbose -d 'Log what is going on to stderr; twice for more'
complete -c dlq -n "__fish_dlq_using_subcommand replay" -l tls -d 'Kafka: connect over TLS (RabbitMQ: use amqps://)'
complete -c dlq -n "__fish_dlq_using_subcommand replay" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l rate -d 'Most messages a second [default: max]' -r
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l batch -d 'Most messages in hand at once [default: 10000]' -r
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l why -d 'The reason, for the record' -r
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l plan -d 'Run a plan saved by `dlq dry-run --save-plan`' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l resume -d 'Continue a run that was stopped, with its ID, selection and flags' -r
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l group -d 'In this group, by the ID that `dlq group` shows' -r
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l reason -d 'With this reason code or exception type' -r
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l class -d 'Of this class' -r -f -a "transient\t''
permanent\t''
backpressure\t''
unknown\t''"
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l source -d 'That failed in this queue or topic' -r
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l event-type -d 'Of this event type' -r
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l schema-version -d 'Of this schema version' -r
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l consumer -d 'That this consumer failed on' -r
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l consumer-version -d 'That this version of the consumer failed on' -r
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l id -d 'With this message ID, or on Kafka at this PARTITION:OFFSET' -r
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l key -d 'With this key or FIFO group; hex:00ff for a binary one' -r
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l since -d 'That failed at or after this time: 2h, 2026-03-04, "2026-03-04 05:06" (UTC)' -r
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l until -d 'That failed at or before this time' -r
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l grep -d 'Whose body, headers, key or error match this regular expression' -r
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l where -d 'For whose decoded body this jq expression is true: \'.amount > 100\'' -r
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l limit -d 'No more than the first N that match' -r
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l scan-limit -d 'RabbitMQ and SQS: the most messages to hold at once [default: 100000]' -r
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l broker -d 'amqp://HOST, amqps://HOST, sqs://REGION, kafka://HOST:PORT or file:DIR [env: DLQ_BROKER]' -r
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l profile -d 'A broker named in the config [env: DLQ_PROFILE]' -r
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l format -d 'How to print results [default: table]' -r -f -a "table\t''
json\t''
jsonl\t''
markdown\t''
csv\t''
prometheus\t'For `check` only'"
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l config -d 'Profiles and policy [env: DLQ_CONFIG] [default: ~/.config/dlq/config.toml]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l state-dir -d 'Where the audit file and archives are kept [env: DLQ_STATE_DIR] [default: ~/.local/state/dlq]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l identity -d 'Another age key that opens archives and exports, such as the team\'s' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l user -d 'Log in as this user; the password comes from DLQ_PASSWORD, a flag below or a prompt' -r
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l password-env -d 'Read the password from this environment variable' -r
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l password-file -d 'Read the password from the first line of this file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l password-command -d 'Read the password from the first line that this shell command prints' -r
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l ca-file -d 'Trust the certificate authorities in this PEM file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l cert-file -d 'Present this PEM client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l key-file -d 'The PEM key of the client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l sasl-mechanism -d 'PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, AWS_MSK_IAM or EXTERNAL' -r
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l management -d 'RabbitMQ: the HTTP API [env: DLQ_MANAGEMENT] [default: the same host\'s usual port]' -r
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l delivery-limit -d 'RabbitMQ: a quorum queue\'s delivery limit, where the HTTP API cannot tell' -r
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l aws-profile -d 'SQS and MSK: the AWS profile' -r
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l kafka-properties -d 'Kafka: a Java or librdkafka client properties file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l ledger -d 'Kafka: where handled records are marked [default: dlq-ledger]' -r
complete -c dlq -n "__fish_dlq_using_subcommand discard" -s y -l yes -d 'Do not ask; needed without a terminal'
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l all -d 'Every message that matches; alone, the whole queue'
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l rotate -d 'RabbitMQ: read a queue of any depth by moving its messages to the tail, archived first'
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l allow-redrive-policy -d 'SQS: read although the queue\'s own redrive policy counts every look as a receive'
complete -c dlq -n "__fish_dlq_using_subcommand discard" -s v -l verbose -d 'Log what is going on to stderr; twice for more'
complete -c dlq -n "__fish_dlq_using_subcommand discard" -l tls -d 'Kafka: connect over TLS (RabbitMQ: use amqps://)'
complete -c dlq -n "__fish_dlq_using_subcommand discard" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l owner -d 'Who is to review them [default: the queue\'s owner in the config, or you]' -r
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l to -d 'An existing queue to move them to [default: QUEUE.quarantine, on SQS QUEUE-quarantine, created if need be]' -r
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l rate -d 'Most messages a second [default: max]' -r
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l batch -d 'Most messages in hand at once [default: 10000]' -r
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l why -d 'The reason, for the record' -r
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l plan -d 'Run a plan saved by `dlq dry-run --save-plan`' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l resume -d 'Continue a run that was stopped, with its ID, selection and flags' -r
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l group -d 'In this group, by the ID that `dlq group` shows' -r
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l reason -d 'With this reason code or exception type' -r
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l class -d 'Of this class' -r -f -a "transient\t''
permanent\t''
backpressure\t''
unknown\t''"
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l source -d 'That failed in this queue or topic' -r
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l event-type -d 'Of this event type' -r
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l schema-version -d 'Of this schema version' -r
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l consumer -d 'That this consumer failed on' -r
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l consumer-version -d 'That this version of the consumer failed on' -r
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l id -d 'With this message ID, or on Kafka at this PARTITION:OFFSET' -r
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l key -d 'With this key or FIFO group; hex:00ff for a binary one' -r
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l since -d 'That failed at or after this time: 2h, 2026-03-04, "2026-03-04 05:06" (UTC)' -r
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l until -d 'That failed at or before this time' -r
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l grep -d 'Whose body, headers, key or error match this regular expression' -r
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l where -d 'For whose decoded body this jq expression is true: \'.amount > 100\'' -r
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l limit -d 'No more than the first N that match' -r
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l scan-limit -d 'RabbitMQ and SQS: the most messages to hold at once [default: 100000]' -r
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l broker -d 'amqp://HOST, amqps://HOST, sqs://REGION, kafka://HOST:PORT or file:DIR [env: DLQ_BROKER]' -r
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l profile -d 'A broker named in the config [env: DLQ_PROFILE]' -r
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l format -d 'How to print results [default: table]' -r -f -a "table\t''
json\t''
jsonl\t''
markdown\t''
csv\t''
prometheus\t'For `check` only'"
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l config -d 'Profiles and policy [env: DLQ_CONFIG] [default: ~/.config/dlq/config.toml]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l state-dir -d 'Where the audit file and archives are kept [env: DLQ_STATE_DIR] [default: ~/.local/state/dlq]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l identity -d 'Another age key that opens archives and exports, such as the team\'s' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l user -d 'Log in as this user; the password comes from DLQ_PASSWORD, a flag below or a prompt' -r
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l password-env -d 'Read the password from this environment variable' -r
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l password-file -d 'Read the password from the first line of this file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l password-command -d 'Read the password from the first line that this shell command prints' -r
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l ca-file -d 'Trust the certificate authorities in this PEM file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l cert-file -d 'Present this PEM client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l key-file -d 'The PEM key of the client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l sasl-mechanism -d 'PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, AWS_MSK_IAM or EXTERNAL' -r
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l management -d 'RabbitMQ: the HTTP API [env: DLQ_MANAGEMENT] [default: the same host\'s usual port]' -r
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l delivery-limit -d 'RabbitMQ: a quorum queue\'s delivery limit, where the HTTP API cannot tell' -r
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l aws-profile -d 'SQS and MSK: the AWS profile' -r
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l kafka-properties -d 'Kafka: a Java or librdkafka client properties file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l ledger -d 'Kafka: where handled records are marked [default: dlq-ledger]' -r
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l allow-unmarked -d 'SQS: move a message that has no room for the attribute that keeps its ID and source'
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l drop-user-id -d 'RabbitMQ: move a message without a user_id that this login may not claim'
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -s y -l yes -d 'Do not ask; needed without a terminal'
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l all -d 'Every message that matches; alone, the whole queue'
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l rotate -d 'RabbitMQ: read a queue of any depth by moving its messages to the tail, archived first'
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l allow-redrive-policy -d 'SQS: read although the queue\'s own redrive policy counts every look as a receive'
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -s v -l verbose -d 'Log what is going on to stderr; twice for more'
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -l tls -d 'Kafka: connect over TLS (RabbitMQ: use amqps://)'
complete -c dlq -n "__fish_dlq_using_subcommand quarantine" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c dlq -n "__fish_dlq_using_subcommand restore" -l why -d 'The reason, for the record' -r
complete -c dlq -n "__fish_dlq_using_subcommand restore" -l rate -d 'Most messages a second [default: max]' -r
complete -c dlq -n "__fish_dlq_using_subcommand restore" -l batch -d 'Most messages in hand at once [default: 10000]' -r
complete -c dlq -n "__fish_dlq_using_subcommand restore" -l broker -d 'amqp://HOST, amqps://HOST, sqs://REGION, kafka://HOST:PORT or file:DIR [env: DLQ_BROKER]' -r
complete -c dlq -n "__fish_dlq_using_subcommand restore" -l profile -d 'A broker named in the config [env: DLQ_PROFILE]' -r
complete -c dlq -n "__fish_dlq_using_subcommand restore" -l format -d 'How to print results [default: table]' -r -f -a "table\t''
json\t''
jsonl\t''
markdown\t''
csv\t''
prometheus\t'For `check` only'"
complete -c dlq -n "__fish_dlq_using_subcommand restore" -l config -d 'Profiles and policy [env: DLQ_CONFIG] [default: ~/.config/dlq/config.toml]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand restore" -l state-dir -d 'Where the audit file and archives are kept [env: DLQ_STATE_DIR] [default: ~/.local/state/dlq]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand restore" -l identity -d 'Another age key that opens archives and exports, such as the team\'s' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand restore" -l user -d 'Log in as this user; the password comes from DLQ_PASSWORD, a flag below or a prompt' -r
complete -c dlq -n "__fish_dlq_using_subcommand restore" -l password-env -d 'Read the password from this environment variable' -r
complete -c dlq -n "__fish_dlq_using_subcommand restore" -l password-file -d 'Read the password from the first line of this file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand restore" -l password-command -d 'Read the password from the first line that this shell command prints' -r
complete -c dlq -n "__fish_dlq_using_subcommand restore" -l ca-file -d 'Trust the certificate authorities in this PEM file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand restore" -l cert-file -d 'Present this PEM client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand restore" -l key-file -d 'The PEM key of the client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand restore" -l sasl-mechanism -d 'PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, AWS_MSK_IAM or EXTERNAL' -r
complete -c dlq -n "__fish_dlq_using_subcommand restore" -l management -d 'RabbitMQ: the HTTP API [env: DLQ_MANAGEMENT] [default: the same host\'s usual port]' -r
complete -c dlq -n "__fish_dlq_using_subcommand restore" -l delivery-limit -d 'RabbitMQ: a quorum queue\'s delivery limit, where the HTTP API cannot tell' -r
complete -c dlq -n "__fish_dlq_using_subcommand restore" -l aws-profile -d 'SQS and MSK: the AWS profile' -r
complete -c dlq -n "__fish_dlq_using_subcommand restore" -l kafka-properties -d 'Kafka: a Java or librdkafka client properties file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand restore" -l ledger -d 'Kafka: where handled records are marked [default: dlq-ledger]' -r
complete -c dlq -n "__fish_dlq_using_subcommand restore" -s y -l yes -d 'Do not ask; needed without a terminal'
complete -c dlq -n "__fish_dlq_using_subcommand restore" -l allow-unmarked -d 'SQS: restore a message that has no room for the attribute that keeps its ID and source'
complete -c dlq -n "__fish_dlq_using_subcommand restore" -l drop-user-id -d 'RabbitMQ: restore a message without a user_id that this login may not claim'
complete -c dlq -n "__fish_dlq_using_subcommand restore" -s v -l verbose -d 'Log what is going on to stderr; twice for more'
complete -c dlq -n "__fish_dlq_using_subcommand restore" -l tls -d 'Kafka: connect over TLS (RabbitMQ: use amqps://)'
complete -c dlq -n "__fish_dlq_using_subcommand restore" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c dlq -n "__fish_dlq_using_subcommand status" -l broker -d 'amqp://HOST, amqps://HOST, sqs://REGION, kafka://HOST:PORT or file:DIR [env: DLQ_BROKER]' -r
complete -c dlq -n "__fish_dlq_using_subcommand status" -l profile -d 'A broker named in the config [env: DLQ_PROFILE]' -r
complete -c dlq -n "__fish_dlq_using_subcommand status" -l format -d 'How to print results [default: table]' -r -f -a "table\t''
json\t''
jsonl\t''
markdown\t''
csv\t''
prometheus\t'For `check` only'"
complete -c dlq -n "__fish_dlq_using_subcommand status" -l config -d 'Profiles and policy [env: DLQ_CONFIG] [default: ~/.config/dlq/config.toml]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand status" -l state-dir -d 'Where the audit file and archives are kept [env: DLQ_STATE_DIR] [default: ~/.local/state/dlq]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand status" -l identity -d 'Another age key that opens archives and exports, such as the team\'s' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand status" -l user -d 'Log in as this user; the password comes from DLQ_PASSWORD, a flag below or a prompt' -r
complete -c dlq -n "__fish_dlq_using_subcommand status" -l password-env -d 'Read the password from this environment variable' -r
complete -c dlq -n "__fish_dlq_using_subcommand status" -l password-file -d 'Read the password from the first line of this file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand status" -l password-command -d 'Read the password from the first line that this shell command prints' -r
complete -c dlq -n "__fish_dlq_using_subcommand status" -l ca-file -d 'Trust the certificate authorities in this PEM file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand status" -l cert-file -d 'Present this PEM client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand status" -l key-file -d 'The PEM key of the client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand status" -l sasl-mechanism -d 'PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, AWS_MSK_IAM or EXTERNAL' -r
complete -c dlq -n "__fish_dlq_using_subcommand status" -l management -d 'RabbitMQ: the HTTP API [env: DLQ_MANAGEMENT] [default: the same host\'s usual port]' -r
complete -c dlq -n "__fish_dlq_using_subcommand status" -l delivery-limit -d 'RabbitMQ: a quorum queue\'s delivery limit, where the HTTP API cannot tell' -r
complete -c dlq -n "__fish_dlq_using_subcommand status" -l aws-profile -d 'SQS and MSK: the AWS profile' -r
complete -c dlq -n "__fish_dlq_using_subcommand status" -l kafka-properties -d 'Kafka: a Java or librdkafka client properties file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand status" -l ledger -d 'Kafka: where handled records are marked [default: dlq-ledger]' -r
complete -c dlq -n "__fish_dlq_using_subcommand status" -s v -l verbose -d 'Log what is going on to stderr; twice for more'
complete -c dlq -n "__fish_dlq_using_subcommand status" -l tls -d 'Kafka: connect over TLS (RabbitMQ: use amqps://)'
complete -c dlq -n "__fish_dlq_using_subcommand status" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c dlq -n "__fish_dlq_using_subcommand stop" -l why -d 'The reason, for the record' -r
complete -c dlq -n "__fish_dlq_using_subcommand stop" -l broker -d 'amqp://HOST, amqps://HOST, sqs://REGION, kafka://HOST:PORT or file:DIR [env: DLQ_BROKER]' -r
complete -c dlq -n "__fish_dlq_using_subcommand stop" -l profile -d 'A broker named in the config [env: DLQ_PROFILE]' -r
complete -c dlq -n "__fish_dlq_using_subcommand stop" -l format -d 'How to print results [default: table]' -r -f -a "table\t''
json\t''
jsonl\t''
markdown\t''
csv\t''
prometheus\t'For `check` only'"
complete -c dlq -n "__fish_dlq_using_subcommand stop" -l config -d 'Profiles and policy [env: DLQ_CONFIG] [default: ~/.config/dlq/config.toml]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand stop" -l state-dir -d 'Where the audit file and archives are kept [env: DLQ_STATE_DIR] [default: ~/.local/state/dlq]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand stop" -l identity -d 'Another age key that opens archives and exports, such as the team\'s' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand stop" -l user -d 'Log in as this user; the password comes from DLQ_PASSWORD, a flag below or a prompt' -r
complete -c dlq -n "__fish_dlq_using_subcommand stop" -l password-env -d 'Read the password from this environment variable' -r
complete -c dlq -n "__fish_dlq_using_subcommand stop" -l password-file -d 'Read the password from the first line of this file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand stop" -l password-command -d 'Read the password from the first line that this shell command prints' -r
complete -c dlq -n "__fish_dlq_using_subcommand stop" -l ca-file -d 'Trust the certificate authorities in this PEM file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand stop" -l cert-file -d 'Present this PEM client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand stop" -l key-file -d 'The PEM key of the client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand stop" -l sasl-mechanism -d 'PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, AWS_MSK_IAM or EXTERNAL' -r
complete -c dlq -n "__fish_dlq_using_subcommand stop" -l management -d 'RabbitMQ: the HTTP API [env: DLQ_MANAGEMENT] [default: the same host\'s usual port]' -r
complete -c dlq -n "__fish_dlq_using_subcommand stop" -l delivery-limit -d 'RabbitMQ: a quorum queue\'s delivery limit, where the HTTP API cannot tell' -r
complete -c dlq -n "__fish_dlq_using_subcommand stop" -l aws-profile -d 'SQS and MSK: the AWS profile' -r
complete -c dlq -n "__fish_dlq_using_subcommand stop" -l kafka-properties -d 'Kafka: a Java or librdkafka client properties file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand stop" -l ledger -d 'Kafka: where handled records are marked [default: dlq-ledger]' -r
complete -c dlq -n "__fish_dlq_using_subcommand stop" -s y -l yes -d 'Accepted for scripts that pass it to every change'
complete -c dlq -n "__fish_dlq_using_subcommand stop" -s v -l verbose -d 'Log what is going on to stderr; twice for more'
complete -c dlq -n "__fish_dlq_using_subcommand stop" -l tls -d 'Kafka: connect over TLS (RabbitMQ: use amqps://)'
complete -c dlq -n "__fish_dlq_using_subcommand stop" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c dlq -n "__fish_dlq_using_subcommand report" -l broker -d 'amqp://HOST, amqps://HOST, sqs://REGION, kafka://HOST:PORT or file:DIR [env: DLQ_BROKER]' -r
complete -c dlq -n "__fish_dlq_using_subcommand report" -l profile -d 'A broker named in the config [env: DLQ_PROFILE]' -r
complete -c dlq -n "__fish_dlq_using_subcommand report" -l format -d 'How to print results [default: table]' -r -f -a "table\t''
json\t''
jsonl\t''
markdown\t''
csv\t''
prometheus\t'For `check` only'"
complete -c dlq -n "__fish_dlq_using_subcommand report" -l config -d 'Profiles and policy [env: DLQ_CONFIG] [default: ~/.config/dlq/config.toml]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand report" -l state-dir -d 'Where the audit file and archives are kept [env: DLQ_STATE_DIR] [default: ~/.local/state/dlq]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand report" -l identity -d 'Another age key that opens archives and exports, such as the team\'s' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand report" -l user -d 'Log in as this user; the password comes from DLQ_PASSWORD, a flag below or a prompt' -r
complete -c dlq -n "__fish_dlq_using_subcommand report" -l password-env -d 'Read the password from this environment variable' -r
complete -c dlq -n "__fish_dlq_using_subcommand report" -l password-file -d 'Read the password from the first line of this file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand report" -l password-command -d 'Read the password from the first line that this shell command prints' -r
complete -c dlq -n "__fish_dlq_using_subcommand report" -l ca-file -d 'Trust the certificate authorities in this PEM file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand report" -l cert-file -d 'Present this PEM client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand report" -l key-file -d 'The PEM key of the client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand report" -l sasl-mechanism -d 'PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, AWS_MSK_IAM or EXTERNAL' -r
complete -c dlq -n "__fish_dlq_using_subcommand report" -l management -d 'RabbitMQ: the HTTP API [env: DLQ_MANAGEMENT] [default: the same host\'s usual port]' -r
complete -c dlq -n "__fish_dlq_using_subcommand report" -l delivery-limit -d 'RabbitMQ: a quorum queue\'s delivery limit, where the HTTP API cannot tell' -r
complete -c dlq -n "__fish_dlq_using_subcommand report" -l aws-profile -d 'SQS and MSK: the AWS profile' -r
complete -c dlq -n "__fish_dlq_using_subcommand report" -l kafka-properties -d 'Kafka: a Java or librdkafka client properties file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand report" -l ledger -d 'Kafka: where handled records are marked [default: dlq-ledger]' -r
complete -c dlq -n "__fish_dlq_using_subcommand report" -l offline -d 'Use only what is on record, without looking at the broker'
complete -c dlq -n "__fish_dlq_using_subcommand report" -s v -l verbose -d 'Log what is going on to stderr; twice for more'
complete -c dlq -n "__fish_dlq_using_subcommand report" -l tls -d 'Kafka: connect over TLS (RabbitMQ: use amqps://)'
complete -c dlq -n "__fish_dlq_using_subcommand report" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c dlq -n "__fish_dlq_using_subcommand export" -l to -d 'The folder to write QUEUE.jsonl in' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand export" -l group -d 'In this group, by the ID that `dlq group` shows' -r
complete -c dlq -n "__fish_dlq_using_subcommand export" -l reason -d 'With this reason code or exception type' -r
complete -c dlq -n "__fish_dlq_using_subcommand export" -l class -d 'Of this class' -r -f -a "transient\t''
permanent\t''
backpressure\t''
unknown\t''"
complete -c dlq -n "__fish_dlq_using_subcommand export" -l source -d 'That failed in this queue or topic' -r
complete -c dlq -n "__fish_dlq_using_subcommand export" -l event-type -d 'Of this event type' -r
complete -c dlq -n "__fish_dlq_using_subcommand export" -l schema-version -d 'Of this schema version' -r
complete -c dlq -n "__fish_dlq_using_subcommand export" -l consumer -d 'That this consumer failed on' -r
complete -c dlq -n "__fish_dlq_using_subcommand export" -l consumer-version -d 'That this version of the consumer failed on' -r
complete -c dlq -n "__fish_dlq_using_subcommand export" -l id -d 'With this message ID, or on Kafka at this PARTITION:OFFSET' -r
complete -c dlq -n "__fish_dlq_using_subcommand export" -l key -d 'With this key or FIFO group; hex:00ff for a binary one' -r
complete -c dlq -n "__fish_dlq_using_subcommand export" -l since -d 'That failed at or after this time: 2h, 2026-03-04, "2026-03-04 05:06" (UTC)' -r
complete -c dlq -n "__fish_dlq_using_subcommand export" -l until -d 'That failed at or before this time' -r
complete -c dlq -n "__fish_dlq_using_subcommand export" -l grep -d 'Whose body, headers, key or error match this regular expression' -r
complete -c dlq -n "__fish_dlq_using_subcommand export" -l where -d 'For whose decoded body this jq expression is true: \'.amount > 100\'' -r
complete -c dlq -n "__fish_dlq_using_subcommand export" -l limit -d 'No more than the first N that match' -r
complete -c dlq -n "__fish_dlq_using_subcommand export" -l scan-limit -d 'RabbitMQ and SQS: the most messages to hold at once [default: 100000]' -r
complete -c dlq -n "__fish_dlq_using_subcommand export" -l broker -d 'amqp://HOST, amqps://HOST, sqs://REGION, kafka://HOST:PORT or file:DIR [env: DLQ_BROKER]' -r
complete -c dlq -n "__fish_dlq_using_subcommand export" -l profile -d 'A broker named in the config [env: DLQ_PROFILE]' -r
complete -c dlq -n "__fish_dlq_using_subcommand export" -l format -d 'How to print results [default: table]' -r -f -a "table\t''
json\t''
jsonl\t''
markdown\t''
csv\t''
prometheus\t'For `check` only'"
complete -c dlq -n "__fish_dlq_using_subcommand export" -l config -d 'Profiles and policy [env: DLQ_CONFIG] [default: ~/.config/dlq/config.toml]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand export" -l state-dir -d 'Where the audit file and archives are kept [env: DLQ_STATE_DIR] [default: ~/.local/state/dlq]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand export" -l identity -d 'Another age key that opens archives and exports, such as the team\'s' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand export" -l user -d 'Log in as this user; the password comes from DLQ_PASSWORD, a flag below or a prompt' -r
complete -c dlq -n "__fish_dlq_using_subcommand export" -l password-env -d 'Read the password from this environment variable' -r
complete -c dlq -n "__fish_dlq_using_subcommand export" -l password-file -d 'Read the password from the first line of this file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand export" -l password-command -d 'Read the password from the first line that this shell command prints' -r
complete -c dlq -n "__fish_dlq_using_subcommand export" -l ca-file -d 'Trust the certificate authorities in this PEM file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand export" -l cert-file -d 'Present this PEM client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand export" -l key-file -d 'The PEM key of the client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand export" -l sasl-mechanism -d 'PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, AWS_MSK_IAM or EXTERNAL' -r
complete -c dlq -n "__fish_dlq_using_subcommand export" -l management -d 'RabbitMQ: the HTTP API [env: DLQ_MANAGEMENT] [default: the same host\'s usual port]' -r
complete -c dlq -n "__fish_dlq_using_subcommand export" -l delivery-limit -d 'RabbitMQ: a quorum queue\'s delivery limit, where the HTTP API cannot tell' -r
complete -c dlq -n "__fish_dlq_using_subcommand export" -l aws-profile -d 'SQS and MSK: the AWS profile' -r
complete -c dlq -n "__fish_dlq_using_subcommand export" -l kafka-properties -d 'Kafka: a Java or librdkafka client properties file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand export" -l ledger -d 'Kafka: where handled records are marked [default: dlq-ledger]' -r
complete -c dlq -n "__fish_dlq_using_subcommand export" -l reveal -d 'Write the messages in clear, not encrypted; this is audited'
complete -c dlq -n "__fish_dlq_using_subcommand export" -l all -d 'Every message that matches; alone, the whole queue'
complete -c dlq -n "__fish_dlq_using_subcommand export" -l rotate -d 'RabbitMQ: read a queue of any depth by moving its messages to the tail, archived first'
complete -c dlq -n "__fish_dlq_using_subcommand export" -l allow-redrive-policy -d 'SQS: read although the queue\'s own redrive policy counts every look as a receive'
complete -c dlq -n "__fish_dlq_using_subcommand export" -s v -l verbose -d 'Log what is going on to stderr; twice for more'
complete -c dlq -n "__fish_dlq_using_subcommand export" -l tls -d 'Kafka: connect over TLS (RabbitMQ: use amqps://)'
complete -c dlq -n "__fish_dlq_using_subcommand export" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c dlq -n "__fish_dlq_using_subcommand approve" -l key -d 'An SSH private key, or the .pub file of a key in your agent [default: a listed key in ~/.ssh]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand approve" -l broker -d 'amqp://HOST, amqps://HOST, sqs://REGION, kafka://HOST:PORT or file:DIR [env: DLQ_BROKER]' -r
complete -c dlq -n "__fish_dlq_using_subcommand approve" -l profile -d 'A broker named in the config [env: DLQ_PROFILE]' -r
complete -c dlq -n "__fish_dlq_using_subcommand approve" -l format -d 'How to print results [default: table]' -r -f -a "table\t''
json\t''
jsonl\t''
markdown\t''
csv\t''
prometheus\t'For `check` only'"
complete -c dlq -n "__fish_dlq_using_subcommand approve" -l config -d 'Profiles and policy [env: DLQ_CONFIG] [default: ~/.config/dlq/config.toml]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand approve" -l state-dir -d 'Where the audit file and archives are kept [env: DLQ_STATE_DIR] [default: ~/.local/state/dlq]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand approve" -l identity -d 'Another age key that opens archives and exports, such as the team\'s' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand approve" -l user -d 'Log in as this user; the password comes from DLQ_PASSWORD, a flag below or a prompt' -r
complete -c dlq -n "__fish_dlq_using_subcommand approve" -l password-env -d 'Read the password from this environment variable' -r
complete -c dlq -n "__fish_dlq_using_subcommand approve" -l password-file -d 'Read the password from the first line of this file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand approve" -l password-command -d 'Read the password from the first line that this shell command prints' -r
complete -c dlq -n "__fish_dlq_using_subcommand approve" -l ca-file -d 'Trust the certificate authorities in this PEM file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand approve" -l cert-file -d 'Present this PEM client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand approve" -l key-file -d 'The PEM key of the client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand approve" -l sasl-mechanism -d 'PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, AWS_MSK_IAM or EXTERNAL' -r
complete -c dlq -n "__fish_dlq_using_subcommand approve" -l management -d 'RabbitMQ: the HTTP API [env: DLQ_MANAGEMENT] [default: the same host\'s usual port]' -r
complete -c dlq -n "__fish_dlq_using_subcommand approve" -l delivery-limit -d 'RabbitMQ: a quorum queue\'s delivery limit, where the HTTP API cannot tell' -r
complete -c dlq -n "__fish_dlq_using_subcommand approve" -l aws-profile -d 'SQS and MSK: the AWS profile' -r
complete -c dlq -n "__fish_dlq_using_subcommand approve" -l kafka-properties -d 'Kafka: a Java or librdkafka client properties file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand approve" -l ledger -d 'Kafka: where handled records are marked [default: dlq-ledger]' -r
complete -c dlq -n "__fish_dlq_using_subcommand approve" -s y -l yes -d 'Do not ask'
complete -c dlq -n "__fish_dlq_using_subcommand approve" -s v -l verbose -d 'Log what is going on to stderr; twice for more'
complete -c dlq -n "__fish_dlq_using_subcommand approve" -l tls -d 'Kafka: connect over TLS (RabbitMQ: use amqps://)'
complete -c dlq -n "__fish_dlq_using_subcommand approve" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -l since -d 'Events from this time on: an age (2h), a date or a timestamp' -r
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -l until -d 'Events before this time' -r
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -l actor -d 'Events by this person; repeat any filter for any-of' -r
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -l queue -d 'Events on this queue; * matches anything' -r
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -l action -d 'Events of this command (replay), of this step (refused) or both (replay.refused)' -r
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -l operation -d 'Events of this operation' -r
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -l id -d 'Events that touched this message, with what became of it' -r
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -l limit -d 'Only the latest N [default: 50 in a table, otherwise all]' -r
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -l broker -d 'amqp://HOST, amqps://HOST, sqs://REGION, kafka://HOST:PORT or file:DIR [env: DLQ_BROKER]' -r
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -l profile -d 'A broker named in the config [env: DLQ_PROFILE]' -r
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -l format -d 'How to print results [default: table]' -r -f -a "table\t''
json\t''
jsonl\t''
markdown\t''
csv\t''
prometheus\t'For `check` only'"
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -l config -d 'Profiles and policy [env: DLQ_CONFIG] [default: ~/.config/dlq/config.toml]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -l state-dir -d 'Where the audit file and archives are kept [env: DLQ_STATE_DIR] [default: ~/.local/state/dlq]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -l identity -d 'Another age key that opens archives and exports, such as the team\'s' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -l user -d 'Log in as this user; the password comes from DLQ_PASSWORD, a flag below or a prompt' -r
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -l password-env -d 'Read the password from this environment variable' -r
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -l password-file -d 'Read the password from the first line of this file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -l password-command -d 'Read the password from the first line that this shell command prints' -r
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -l ca-file -d 'Trust the certificate authorities in this PEM file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -l cert-file -d 'Present this PEM client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -l key-file -d 'The PEM key of the client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -l sasl-mechanism -d 'PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, AWS_MSK_IAM or EXTERNAL' -r
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -l management -d 'RabbitMQ: the HTTP API [env: DLQ_MANAGEMENT] [default: the same host\'s usual port]' -r
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -l delivery-limit -d 'RabbitMQ: a quorum queue\'s delivery limit, where the HTTP API cannot tell' -r
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -l aws-profile -d 'SQS and MSK: the AWS profile' -r
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -l kafka-properties -d 'Kafka: a Java or librdkafka client properties file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -l ledger -d 'Kafka: where handled records are marked [default: dlq-ledger]' -r
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -l all -d 'Every matching event, in a table too'
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -s v -l verbose -d 'Log what is going on to stderr; twice for more'
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -l tls -d 'Kafka: connect over TLS (RabbitMQ: use amqps://)'
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -f -a "verify" -d 'Check that no line of the audit file was edited, removed or reordered'
complete -c dlq -n "__fish_dlq_using_subcommand audit; and not __fish_seen_subcommand_from verify help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c dlq -n "__fish_dlq_using_subcommand audit; and __fish_seen_subcommand_from verify" -l head -d 'A head hash noted earlier, as reports print it; its first 12 digits will do' -r
complete -c dlq -n "__fish_dlq_using_subcommand audit; and __fish_seen_subcommand_from verify" -l broker -d 'amqp://HOST, amqps://HOST, sqs://REGION, kafka://HOST:PORT or file:DIR [env: DLQ_BROKER]' -r
complete -c dlq -n "__fish_dlq_using_subcommand audit; and __fish_seen_subcommand_from verify" -l profile -d 'A broker named in the config [env: DLQ_PROFILE]' -r
complete -c dlq -n "__fish_dlq_using_subcommand audit; and __fish_seen_subcommand_from verify" -l format -d 'How to print results [default: table]' -r -f -a "table\t''
json\t''
jsonl\t''
markdown\t''
csv\t''
prometheus\t'For `check` only'"
complete -c dlq -n "__fish_dlq_using_subcommand audit; and __fish_seen_subcommand_from verify" -l config -d 'Profiles and policy [env: DLQ_CONFIG] [default: ~/.config/dlq/config.toml]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand audit; and __fish_seen_subcommand_from verify" -l state-dir -d 'Where the audit file and archives are kept [env: DLQ_STATE_DIR] [default: ~/.local/state/dlq]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand audit; and __fish_seen_subcommand_from verify" -l identity -d 'Another age key that opens archives and exports, such as the team\'s' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand audit; and __fish_seen_subcommand_from verify" -l user -d 'Log in as this user; the password comes from DLQ_PASSWORD, a flag below or a prompt' -r
complete -c dlq -n "__fish_dlq_using_subcommand audit; and __fish_seen_subcommand_from verify" -l password-env -d 'Read the password from this environment variable' -r
complete -c dlq -n "__fish_dlq_using_subcommand audit; and __fish_seen_subcommand_from verify" -l password-file -d 'Read the password from the first line of this file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand audit; and __fish_seen_subcommand_from verify" -l password-command -d 'Read the password from the first line that this shell command prints' -r
complete -c dlq -n "__fish_dlq_using_subcommand audit; and __fish_seen_subcommand_from verify" -l ca-file -d 'Trust the certificate authorities in this PEM file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand audit; and __fish_seen_subcommand_from verify" -l cert-file -d 'Present this PEM client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand audit; and __fish_seen_subcommand_from verify" -l key-file -d 'The PEM key of the client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand audit; and __fish_seen_subcommand_from verify" -l sasl-mechanism -d 'PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, AWS_MSK_IAM or EXTERNAL' -r
complete -c dlq -n "__fish_dlq_using_subcommand audit; and __fish_seen_subcommand_from verify" -l management -d 'RabbitMQ: the HTTP API [env: DLQ_MANAGEMENT] [default: the same host\'s usual port]' -r
complete -c dlq -n "__fish_dlq_using_subcommand audit; and __fish_seen_subcommand_from verify" -l delivery-limit -d 'RabbitMQ: a quorum queue\'s delivery limit, where the HTTP API cannot tell' -r
complete -c dlq -n "__fish_dlq_using_subcommand audit; and __fish_seen_subcommand_from verify" -l aws-profile -d 'SQS and MSK: the AWS profile' -r
complete -c dlq -n "__fish_dlq_using_subcommand audit; and __fish_seen_subcommand_from verify" -l kafka-properties -d 'Kafka: a Java or librdkafka client properties file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand audit; and __fish_seen_subcommand_from verify" -l ledger -d 'Kafka: where handled records are marked [default: dlq-ledger]' -r
complete -c dlq -n "__fish_dlq_using_subcommand audit; and __fish_seen_subcommand_from verify" -s v -l verbose -d 'Log what is going on to stderr; twice for more'
complete -c dlq -n "__fish_dlq_using_subcommand audit; and __fish_seen_subcommand_from verify" -l tls -d 'Kafka: connect over TLS (RabbitMQ: use amqps://)'
complete -c dlq -n "__fish_dlq_using_subcommand audit; and __fish_seen_subcommand_from verify" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c dlq -n "__fish_dlq_using_subcommand audit; and __fish_seen_subcommand_from help" -f -a "verify" -d 'Check that no line of the audit file was edited, removed or reordered'
complete -c dlq -n "__fish_dlq_using_subcommand audit; and __fish_seen_subcommand_from help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c dlq -n "__fish_dlq_using_subcommand prune" -l older-than -d 'Only runs that ended longer ago; never less than the config\'s retention [default: that, or 30d]' -r
complete -c dlq -n "__fish_dlq_using_subcommand prune" -l why -d 'The reason, for the audit file' -r
complete -c dlq -n "__fish_dlq_using_subcommand prune" -l broker -d 'amqp://HOST, amqps://HOST, sqs://REGION, kafka://HOST:PORT or file:DIR [env: DLQ_BROKER]' -r
complete -c dlq -n "__fish_dlq_using_subcommand prune" -l profile -d 'A broker named in the config [env: DLQ_PROFILE]' -r
complete -c dlq -n "__fish_dlq_using_subcommand prune" -l format -d 'How to print results [default: table]' -r -f -a "table\t''
json\t''
jsonl\t''
markdown\t''
csv\t''
prometheus\t'For `check` only'"
complete -c dlq -n "__fish_dlq_using_subcommand prune" -l config -d 'Profiles and policy [env: DLQ_CONFIG] [default: ~/.config/dlq/config.toml]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand prune" -l state-dir -d 'Where the audit file and archives are kept [env: DLQ_STATE_DIR] [default: ~/.local/state/dlq]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand prune" -l identity -d 'Another age key that opens archives and exports, such as the team\'s' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand prune" -l user -d 'Log in as this user; the password comes from DLQ_PASSWORD, a flag below or a prompt' -r
complete -c dlq -n "__fish_dlq_using_subcommand prune" -l password-env -d 'Read the password from this environment variable' -r
complete -c dlq -n "__fish_dlq_using_subcommand prune" -l password-file -d 'Read the password from the first line of this file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand prune" -l password-command -d 'Read the password from the first line that this shell command prints' -r
complete -c dlq -n "__fish_dlq_using_subcommand prune" -l ca-file -d 'Trust the certificate authorities in this PEM file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand prune" -l cert-file -d 'Present this PEM client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand prune" -l key-file -d 'The PEM key of the client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand prune" -l sasl-mechanism -d 'PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, AWS_MSK_IAM or EXTERNAL' -r
complete -c dlq -n "__fish_dlq_using_subcommand prune" -l management -d 'RabbitMQ: the HTTP API [env: DLQ_MANAGEMENT] [default: the same host\'s usual port]' -r
complete -c dlq -n "__fish_dlq_using_subcommand prune" -l delivery-limit -d 'RabbitMQ: a quorum queue\'s delivery limit, where the HTTP API cannot tell' -r
complete -c dlq -n "__fish_dlq_using_subcommand prune" -l aws-profile -d 'SQS and MSK: the AWS profile' -r
complete -c dlq -n "__fish_dlq_using_subcommand prune" -l kafka-properties -d 'Kafka: a Java or librdkafka client properties file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand prune" -l ledger -d 'Kafka: where handled records are marked [default: dlq-ledger]' -r
complete -c dlq -n "__fish_dlq_using_subcommand prune" -l dry-run -d 'Show what would go, and delete nothing'
complete -c dlq -n "__fish_dlq_using_subcommand prune" -s y -l yes -d 'Do not ask'
complete -c dlq -n "__fish_dlq_using_subcommand prune" -s v -l verbose -d 'Log what is going on to stderr; twice for more'
complete -c dlq -n "__fish_dlq_using_subcommand prune" -l tls -d 'Kafka: connect over TLS (RabbitMQ: use amqps://)'
complete -c dlq -n "__fish_dlq_using_subcommand prune" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c dlq -n "__fish_dlq_using_subcommand demo" -l dir -d 'An empty or new folder for the sandbox [default: a temporary one]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand demo" -l consume -d 'Only run the simulated consumer of this sandbox, until Ctrl-C' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand demo" -l broker -d 'amqp://HOST, amqps://HOST, sqs://REGION, kafka://HOST:PORT or file:DIR [env: DLQ_BROKER]' -r
complete -c dlq -n "__fish_dlq_using_subcommand demo" -l profile -d 'A broker named in the config [env: DLQ_PROFILE]' -r
complete -c dlq -n "__fish_dlq_using_subcommand demo" -l format -d 'How to print results [default: table]' -r -f -a "table\t''
json\t''
jsonl\t''
markdown\t''
csv\t''
prometheus\t'For `check` only'"
complete -c dlq -n "__fish_dlq_using_subcommand demo" -l config -d 'Profiles and policy [env: DLQ_CONFIG] [default: ~/.config/dlq/config.toml]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand demo" -l state-dir -d 'Where the audit file and archives are kept [env: DLQ_STATE_DIR] [default: ~/.local/state/dlq]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand demo" -l identity -d 'Another age key that opens archives and exports, such as the team\'s' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand demo" -l user -d 'Log in as this user; the password comes from DLQ_PASSWORD, a flag below or a prompt' -r
complete -c dlq -n "__fish_dlq_using_subcommand demo" -l password-env -d 'Read the password from this environment variable' -r
complete -c dlq -n "__fish_dlq_using_subcommand demo" -l password-file -d 'Read the password from the first line of this file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand demo" -l password-command -d 'Read the password from the first line that this shell command prints' -r
complete -c dlq -n "__fish_dlq_using_subcommand demo" -l ca-file -d 'Trust the certificate authorities in this PEM file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand demo" -l cert-file -d 'Present this PEM client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand demo" -l key-file -d 'The PEM key of the client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand demo" -l sasl-mechanism -d 'PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, AWS_MSK_IAM or EXTERNAL' -r
complete -c dlq -n "__fish_dlq_using_subcommand demo" -l management -d 'RabbitMQ: the HTTP API [env: DLQ_MANAGEMENT] [default: the same host\'s usual port]' -r
complete -c dlq -n "__fish_dlq_using_subcommand demo" -l delivery-limit -d 'RabbitMQ: a quorum queue\'s delivery limit, where the HTTP API cannot tell' -r
complete -c dlq -n "__fish_dlq_using_subcommand demo" -l aws-profile -d 'SQS and MSK: the AWS profile' -r
complete -c dlq -n "__fish_dlq_using_subcommand demo" -l kafka-properties -d 'Kafka: a Java or librdkafka client properties file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand demo" -l ledger -d 'Kafka: where handled records are marked [default: dlq-ledger]' -r
complete -c dlq -n "__fish_dlq_using_subcommand demo" -s v -l verbose -d 'Log what is going on to stderr; twice for more'
complete -c dlq -n "__fish_dlq_using_subcommand demo" -l tls -d 'Kafka: connect over TLS (RabbitMQ: use amqps://)'
complete -c dlq -n "__fish_dlq_using_subcommand demo" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c dlq -n "__fish_dlq_using_subcommand completions" -l broker -d 'amqp://HOST, amqps://HOST, sqs://REGION, kafka://HOST:PORT or file:DIR [env: DLQ_BROKER]' -r
complete -c dlq -n "__fish_dlq_using_subcommand completions" -l profile -d 'A broker named in the config [env: DLQ_PROFILE]' -r
complete -c dlq -n "__fish_dlq_using_subcommand completions" -l format -d 'How to print results [default: table]' -r -f -a "table\t''
json\t''
jsonl\t''
markdown\t''
csv\t''
prometheus\t'For `check` only'"
complete -c dlq -n "__fish_dlq_using_subcommand completions" -l config -d 'Profiles and policy [env: DLQ_CONFIG] [default: ~/.config/dlq/config.toml]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand completions" -l state-dir -d 'Where the audit file and archives are kept [env: DLQ_STATE_DIR] [default: ~/.local/state/dlq]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand completions" -l identity -d 'Another age key that opens archives and exports, such as the team\'s' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand completions" -l user -d 'Log in as this user; the password comes from DLQ_PASSWORD, a flag below or a prompt' -r
complete -c dlq -n "__fish_dlq_using_subcommand completions" -l password-env -d 'Read the password from this environment variable' -r
complete -c dlq -n "__fish_dlq_using_subcommand completions" -l password-file -d 'Read the password from the first line of this file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand completions" -l password-command -d 'Read the password from the first line that this shell command prints' -r
complete -c dlq -n "__fish_dlq_using_subcommand completions" -l ca-file -d 'Trust the certificate authorities in this PEM file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand completions" -l cert-file -d 'Present this PEM client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand completions" -l key-file -d 'The PEM key of the client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand completions" -l sasl-mechanism -d 'PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, AWS_MSK_IAM or EXTERNAL' -r
complete -c dlq -n "__fish_dlq_using_subcommand completions" -l management -d 'RabbitMQ: the HTTP API [env: DLQ_MANAGEMENT] [default: the same host\'s usual port]' -r
complete -c dlq -n "__fish_dlq_using_subcommand completions" -l delivery-limit -d 'RabbitMQ: a quorum queue\'s delivery limit, where the HTTP API cannot tell' -r
complete -c dlq -n "__fish_dlq_using_subcommand completions" -l aws-profile -d 'SQS and MSK: the AWS profile' -r
complete -c dlq -n "__fish_dlq_using_subcommand completions" -l kafka-properties -d 'Kafka: a Java or librdkafka client properties file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand completions" -l ledger -d 'Kafka: where handled records are marked [default: dlq-ledger]' -r
complete -c dlq -n "__fish_dlq_using_subcommand completions" -s v -l verbose -d 'Log what is going on to stderr; twice for more'
complete -c dlq -n "__fish_dlq_using_subcommand completions" -l tls -d 'Kafka: connect over TLS (RabbitMQ: use amqps://)'
complete -c dlq -n "__fish_dlq_using_subcommand completions" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c dlq -n "__fish_dlq_using_subcommand list" -l broker -d 'amqp://HOST, amqps://HOST, sqs://REGION, kafka://HOST:PORT or file:DIR [env: DLQ_BROKER]' -r
complete -c dlq -n "__fish_dlq_using_subcommand list" -l profile -d 'A broker named in the config [env: DLQ_PROFILE]' -r
complete -c dlq -n "__fish_dlq_using_subcommand list" -l format -d 'How to print results [default: table]' -r -f -a "table\t''
json\t''
jsonl\t''
markdown\t''
csv\t''
prometheus\t'For `check` only'"
complete -c dlq -n "__fish_dlq_using_subcommand list" -l config -d 'Profiles and policy [env: DLQ_CONFIG] [default: ~/.config/dlq/config.toml]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand list" -l state-dir -d 'Where the audit file and archives are kept [env: DLQ_STATE_DIR] [default: ~/.local/state/dlq]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand list" -l identity -d 'Another age key that opens archives and exports, such as the team\'s' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand list" -l user -d 'Log in as this user; the password comes from DLQ_PASSWORD, a flag below or a prompt' -r
complete -c dlq -n "__fish_dlq_using_subcommand list" -l password-env -d 'Read the password from this environment variable' -r
complete -c dlq -n "__fish_dlq_using_subcommand list" -l password-file -d 'Read the password from the first line of this file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand list" -l password-command -d 'Read the password from the first line that this shell command prints' -r
complete -c dlq -n "__fish_dlq_using_subcommand list" -l ca-file -d 'Trust the certificate authorities in this PEM file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand list" -l cert-file -d 'Present this PEM client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand list" -l key-file -d 'The PEM key of the client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand list" -l sasl-mechanism -d 'PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, AWS_MSK_IAM or EXTERNAL' -r
complete -c dlq -n "__fish_dlq_using_subcommand list" -l management -d 'RabbitMQ: the HTTP API [env: DLQ_MANAGEMENT] [default: the same host\'s usual port]' -r
complete -c dlq -n "__fish_dlq_using_subcommand list" -l delivery-limit -d 'RabbitMQ: a quorum queue\'s delivery limit, where the HTTP API cannot tell' -r
complete -c dlq -n "__fish_dlq_using_subcommand list" -l aws-profile -d 'SQS and MSK: the AWS profile' -r
complete -c dlq -n "__fish_dlq_using_subcommand list" -l kafka-properties -d 'Kafka: a Java or librdkafka client properties file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand list" -l ledger -d 'Kafka: where handled records are marked [default: dlq-ledger]' -r
complete -c dlq -n "__fish_dlq_using_subcommand list" -s v -l verbose -d 'Log what is going on to stderr; twice for more'
complete -c dlq -n "__fish_dlq_using_subcommand list" -l tls -d 'Kafka: connect over TLS (RabbitMQ: use amqps://)'
complete -c dlq -n "__fish_dlq_using_subcommand list" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c dlq -n "__fish_dlq_using_subcommand check" -l interval -d 'The pause between checks under --watch' -r
complete -c dlq -n "__fish_dlq_using_subcommand check" -l scan-limit -d 'RabbitMQ and SQS: the most messages to hold at once [default: 100000]' -r
complete -c dlq -n "__fish_dlq_using_subcommand check" -l warn-depth -d 'Warn above this many messages' -r
complete -c dlq -n "__fish_dlq_using_subcommand check" -l critical-depth -d 'Critical above this many messages' -r
complete -c dlq -n "__fish_dlq_using_subcommand check" -l depth-for -d 'Count a depth only once every check for this long has seen it' -r
complete -c dlq -n "__fish_dlq_using_subcommand check" -l warn-inflow -d 'Warn above this many arrivals a minute' -r
complete -c dlq -n "__fish_dlq_using_subcommand check" -l critical-inflow -d 'Critical above this many arrivals a minute' -r
complete -c dlq -n "__fish_dlq_using_subcommand check" -l warn-age -d 'Warn when the oldest message is older than this' -r
complete -c dlq -n "__fish_dlq_using_subcommand check" -l critical-age -d 'Critical when the oldest message is older than this' -r
complete -c dlq -n "__fish_dlq_using_subcommand check" -l warn-time-left -d 'Warn when retention will delete a message sooner than this' -r
complete -c dlq -n "__fish_dlq_using_subcommand check" -l critical-time-left -d 'Critical when retention will delete a message sooner than this' -r
complete -c dlq -n "__fish_dlq_using_subcommand check" -l warn-replay-failures -d 'Warn when more than this share of the latest replay failed again' -r
complete -c dlq -n "__fish_dlq_using_subcommand check" -l critical-replay-failures -d 'Critical when more than this share of the latest replay failed again' -r
complete -c dlq -n "__fish_dlq_using_subcommand check" -l review-deadline -d 'Critical when a message has waited longer than this, or than the config allows' -r
complete -c dlq -n "__fish_dlq_using_subcommand check" -l broker -d 'amqp://HOST, amqps://HOST, sqs://REGION, kafka://HOST:PORT or file:DIR [env: DLQ_BROKER]' -r
complete -c dlq -n "__fish_dlq_using_subcommand check" -l profile -d 'A broker named in the config [env: DLQ_PROFILE]' -r
complete -c dlq -n "__fish_dlq_using_subcommand check" -l format -d 'How to print results [default: table]' -r -f -a "table\t''
json\t''
jsonl\t''
markdown\t''
csv\t''
prometheus\t'For `check` only'"
complete -c dlq -n "__fish_dlq_using_subcommand check" -l config -d 'Profiles and policy [env: DLQ_CONFIG] [default: ~/.config/dlq/config.toml]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand check" -l state-dir -d 'Where the audit file and archives are kept [env: DLQ_STATE_DIR] [default: ~/.local/state/dlq]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand check" -l identity -d 'Another age key that opens archives and exports, such as the team\'s' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand check" -l user -d 'Log in as this user; the password comes from DLQ_PASSWORD, a flag below or a prompt' -r
complete -c dlq -n "__fish_dlq_using_subcommand check" -l password-env -d 'Read the password from this environment variable' -r
complete -c dlq -n "__fish_dlq_using_subcommand check" -l password-file -d 'Read the password from the first line of this file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand check" -l password-command -d 'Read the password from the first line that this shell command prints' -r
complete -c dlq -n "__fish_dlq_using_subcommand check" -l ca-file -d 'Trust the certificate authorities in this PEM file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand check" -l cert-file -d 'Present this PEM client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand check" -l key-file -d 'The PEM key of the client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand check" -l sasl-mechanism -d 'PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, AWS_MSK_IAM or EXTERNAL' -r
complete -c dlq -n "__fish_dlq_using_subcommand check" -l management -d 'RabbitMQ: the HTTP API [env: DLQ_MANAGEMENT] [default: the same host\'s usual port]' -r
complete -c dlq -n "__fish_dlq_using_subcommand check" -l delivery-limit -d 'RabbitMQ: a quorum queue\'s delivery limit, where the HTTP API cannot tell' -r
complete -c dlq -n "__fish_dlq_using_subcommand check" -l aws-profile -d 'SQS and MSK: the AWS profile' -r
complete -c dlq -n "__fish_dlq_using_subcommand check" -l kafka-properties -d 'Kafka: a Java or librdkafka client properties file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand check" -l ledger -d 'Kafka: where handled records are marked [default: dlq-ledger]' -r
complete -c dlq -n "__fish_dlq_using_subcommand check" -l watch -d 'Check again and again, in place at a terminal, until Ctrl-C'
complete -c dlq -n "__fish_dlq_using_subcommand check" -l scan -d 'Read the messages, for their ages and causes; it costs what `dlq group` does'
complete -c dlq -n "__fish_dlq_using_subcommand check" -l rotate -d 'RabbitMQ: read a queue of any depth by moving its messages to the tail, archived first'
complete -c dlq -n "__fish_dlq_using_subcommand check" -l allow-redrive-policy -d 'SQS: read although the queue\'s own redrive policy counts every look as a receive'
complete -c dlq -n "__fish_dlq_using_subcommand check" -s v -l verbose -d 'Log what is going on to stderr; twice for more'
complete -c dlq -n "__fish_dlq_using_subcommand check" -l tls -d 'Kafka: connect over TLS (RabbitMQ: use amqps://)'
complete -c dlq -n "__fish_dlq_using_subcommand check" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c dlq -n "__fish_dlq_using_subcommand doctor" -l handler-time -d 'The longest that a consumer takes over one message, where the config does not say' -r
complete -c dlq -n "__fish_dlq_using_subcommand doctor" -l broker -d 'amqp://HOST, amqps://HOST, sqs://REGION, kafka://HOST:PORT or file:DIR [env: DLQ_BROKER]' -r
complete -c dlq -n "__fish_dlq_using_subcommand doctor" -l profile -d 'A broker named in the config [env: DLQ_PROFILE]' -r
complete -c dlq -n "__fish_dlq_using_subcommand doctor" -l format -d 'How to print results [default: table]' -r -f -a "table\t''
json\t''
jsonl\t''
markdown\t''
csv\t''
prometheus\t'For `check` only'"
complete -c dlq -n "__fish_dlq_using_subcommand doctor" -l config -d 'Profiles and policy [env: DLQ_CONFIG] [default: ~/.config/dlq/config.toml]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand doctor" -l state-dir -d 'Where the audit file and archives are kept [env: DLQ_STATE_DIR] [default: ~/.local/state/dlq]' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand doctor" -l identity -d 'Another age key that opens archives and exports, such as the team\'s' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand doctor" -l user -d 'Log in as this user; the password comes from DLQ_PASSWORD, a flag below or a prompt' -r
complete -c dlq -n "__fish_dlq_using_subcommand doctor" -l password-env -d 'Read the password from this environment variable' -r
complete -c dlq -n "__fish_dlq_using_subcommand doctor" -l password-file -d 'Read the password from the first line of this file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand doctor" -l password-command -d 'Read the password from the first line that this shell command prints' -r
complete -c dlq -n "__fish_dlq_using_subcommand doctor" -l ca-file -d 'Trust the certificate authorities in this PEM file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand doctor" -l cert-file -d 'Present this PEM client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand doctor" -l key-file -d 'The PEM key of the client certificate' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand doctor" -l sasl-mechanism -d 'PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, AWS_MSK_IAM or EXTERNAL' -r
complete -c dlq -n "__fish_dlq_using_subcommand doctor" -l management -d 'RabbitMQ: the HTTP API [env: DLQ_MANAGEMENT] [default: the same host\'s usual port]' -r
complete -c dlq -n "__fish_dlq_using_subcommand doctor" -l delivery-limit -d 'RabbitMQ: a quorum queue\'s delivery limit, where the HTTP API cannot tell' -r
complete -c dlq -n "__fish_dlq_using_subcommand doctor" -l aws-profile -d 'SQS and MSK: the AWS profile' -r
complete -c dlq -n "__fish_dlq_using_subcommand doctor" -l kafka-properties -d 'Kafka: a Java or librdkafka client properties file' -r -F
complete -c dlq -n "__fish_dlq_using_subcommand doctor" -l ledger -d 'Kafka: where handled records are marked [default: dlq-ledger]' -r
complete -c dlq -n "__fish_dlq_using_subcommand doctor" -l strict -d 'Exit 1 if there is any finding'
complete -c dlq -n "__fish_dlq_using_subcommand doctor" -s v -l verbose -d 'Log what is going on to stderr; twice for more'
complete -c dlq -n "__fish_dlq_using_subcommand doctor" -l tls -d 'Kafka: connect over TLS (RabbitMQ: use amqps://)'
complete -c dlq -n "__fish_dlq_using_subcommand doctor" -s h -l help -d 'Print help (see more with \'--help\')'
complete -c dlq -n "__fish_dlq_using_subcommand help; and not __fish_seen_subcommand_from group inspect dry-run replay discard quarantine restore status stop report export approve audit prune demo completions list check doctor help" -f -a "group" -d 'Show why the messages died: the causes, biggest first'
complete -c dlq -n "__fish_dlq_using_subcommand help; and not __fish_seen_subcommand_from group inspect dry-run replay discard quarantine restore status stop report export approve audit prune demo completions list check doctor help" -f -a "inspect" -d 'List messages, 20 unless --limit or --all is given; with --id, show one in full'
complete -c dlq -n "__fish_dlq_using_subcommand help; and not __fish_seen_subcommand_from group inspect dry-run replay discard quarantine restore status stop report export approve audit prune demo completions list check doctor help" -f -a "dry-run" -d 'Show what replay would do with the same flags; sends nothing'
complete -c dlq -n "__fish_dlq_using_subcommand help; and not __fish_seen_subcommand_from group inspect dry-run replay discard quarantine restore status stop report export approve audit prune demo completions list check doctor help" -f -a "replay" -d 'Send messages back to the queue that they failed in, slowly at first, and stop if they fail again'
complete -c dlq -n "__fish_dlq_using_subcommand help; and not __fish_seen_subcommand_from group inspect dry-run replay discard quarantine restore status stop report export approve audit prune demo completions list check doctor help" -f -a "discard" -d 'Archive messages and remove them, on the record'
complete -c dlq -n "__fish_dlq_using_subcommand help; and not __fish_seen_subcommand_from group inspect dry-run replay discard quarantine restore status stop report export approve audit prune demo completions list check doctor help" -f -a "quarantine" -d 'Set messages aside for review, with their failure data and source'
complete -c dlq -n "__fish_dlq_using_subcommand help; and not __fish_seen_subcommand_from group inspect dry-run replay discard quarantine restore status stop report export approve audit prune demo completions list check doctor help" -f -a "restore" -d 'Put an operation\'s archived originals back in their dead-letter queue, each at most once'
complete -c dlq -n "__fish_dlq_using_subcommand help; and not __fish_seen_subcommand_from group inspect dry-run replay discard quarantine restore status stop report export approve audit prune demo completions list check doctor help" -f -a "status" -d 'Show who holds a queue, and how your recent operations went'
complete -c dlq -n "__fish_dlq_using_subcommand help; and not __fish_seen_subcommand_from group inspect dry-run replay discard quarantine restore status stop report export approve audit prune demo completions list check doctor help" -f -a "stop" -d 'Stop whatever is changing a queue, from any machine; never asks'
complete -c dlq -n "__fish_dlq_using_subcommand help; and not __fish_seen_subcommand_from group inspect dry-run replay discard quarantine restore status stop report export approve audit prune demo completions list check doctor help" -f -a "report" -d 'Write up an operation for the incident channel, with its outcomes brought up to date'
complete -c dlq -n "__fish_dlq_using_subcommand help; and not __fish_seen_subcommand_from group inspect dry-run replay discard quarantine restore status stop report export approve audit prune demo completions list check doctor help" -f -a "export" -d 'Copy a queue to a folder, to study with --broker file:DIR; the queue stays as it is'
complete -c dlq -n "__fish_dlq_using_subcommand help; and not __fish_seen_subcommand_from group inspect dry-run replay discard quarantine restore status stop report export approve audit prune demo completions list check doctor help" -f -a "approve" -d 'Read a plan that someone else saved, and sign it with your SSH key'
complete -c dlq -n "__fish_dlq_using_subcommand help; and not __fish_seen_subcommand_from group inspect dry-run replay discard quarantine restore status stop report export approve audit prune demo completions list check doctor help" -f -a "audit" -d 'Show who did what on this machine, or check that the record is intact'
complete -c dlq -n "__fish_dlq_using_subcommand help; and not __fish_seen_subcommand_from group inspect dry-run replay discard quarantine restore status stop report export approve audit prune demo completions list check doctor help" -f -a "prune" -d 'Delete archived messages whose retention is over; they can then no longer be restored'
complete -c dlq -n "__fish_dlq_using_subcommand help; and not __fish_seen_subcommand_from group inspect dry-run replay discard quarantine restore status stop report export approve audit prune demo completions list check doctor help" -f -a "demo" -d 'Walk through an incident in a sandbox; needs no broker and no config'
complete -c dlq -n "__fish_dlq_using_subcommand help; and not __fish_seen_subcommand_from group inspect dry-run replay discard quarantine restore status stop report export approve audit prune demo completions list check doctor help" -f -a "completions" -d 'Print the completion script for a shell'
complete -c dlq -n "__fish_dlq_using_subcommand help; and not __fish_seen_subcommand_from group inspect dry-run replay discard quarantine restore status stop report export approve audit prune demo completions list check doctor help" -f -a "list" -d 'Find the dead-letter queues, most urgent first'
complete -c dlq -n "__fish_dlq_using_subcommand help; and not __fish_seen_subcommand_from group inspect dry-run replay discard quarantine restore status stop report export approve audit prune demo completions list check doctor help" -f -a "check" -d 'Check queues against thresholds, for cron, CI and monitoring'
complete -c dlq -n "__fish_dlq_using_subcommand help; and not __fish_seen_subcommand_from group inspect dry-run replay discard quarantine restore status stop report export approve audit prune demo completions list check doctor help" -f -a "doctor" -d 'Audit the dead-letter set-up, with a fix for each finding'
complete -c dlq -n "__fish_dlq_using_subcommand help; and not __fish_seen_subcommand_from group inspect dry-run replay discard quarantine restore status stop report export approve audit prune demo completions list check doctor help" -f -a "help" -d 'Print this message or the help of the given subcommand(s)'
complete -c dlq -n "__fish_dlq_using_subcommand help; and __fish_seen_subcommand_from audit" -f -a "verify" -d 'Check that no line of the audit file was edited, removed or reordered'

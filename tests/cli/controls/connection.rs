use crate::support::{Sandbox, closed_address};

#[test]
fn no_password_is_printed_however_the_url_is_mistyped() {
    let address = closed_address();
    let urls = [
        format!("amqp://oncall:hunter2@{address}"),
        format!("amqp://oncall:hunter2#@?@{address}"),
        format!("amqp://oncall:hunter2/hunter2@{address}"),
        format!("amqp:/oncall:hunter2@{address}"),
        format!("ampq://oncall:hunter2@{address}"),
        format!("oncall:hunter2@{address}"),
        format!("amqp://oncall:hunter2{address}"),
        format!("amqp://{address}?password=hunter2"),
        "sqs://key:hunter2@us-east-1".to_owned(),
    ];
    for url in urls {
        let sandbox = Sandbox::new().env("DLQ_BROKER", &url);
        let output = sandbox
            .dlq("-vv group orders.dlq")
            .never_says("hunter2")
            .says("hint:");
        assert!([1, 2].contains(&output.code), "{output}");
        assert!(
            sandbox.state_dir().read_dir().is_err()
                || sandbox.state_files_with("hunter2").is_empty()
        );
    }
}

#[test]
fn help_and_usage_errors_print_no_password() {
    let url = format!("amqp://oncall:hunter2@{}", closed_address());
    let sandbox = Sandbox::new()
        .env("DLQ_BROKER", &url)
        .env("DLQ_PASSWORD", "hunter2");
    sandbox
        .dlq("group --help")
        .ok()
        .says("DLQ_BROKER")
        .never_says("hunter2");
    for line in [
        "URL group q",
        "group q URL",
        "group q --format URL",
        "group q --brokr=URL",
        "group q --profile URL",
    ] {
        sandbox
            .dlq(&line.replace("URL", &url))
            .exits(2)
            .never_says("hunter2");
    }
}

#[test]
fn an_error_stays_text() {
    Sandbox::new()
        .run(&["report", "\u{1b}[2J"])
        .exits(1)
        .never_says("\u{1b}")
        .says("dlq status");
    Sandbox::new()
        .dlq("group orders.dlq")
        .exits(2)
        .says("--broker");
}

#[test]
fn a_password_source_that_gives_nothing_is_named() {
    let sandbox = Sandbox::new().env("DLQ_BROKER", format!("amqp://oncall@{}", closed_address()));
    sandbox
        .dlq("list --password-env UNSET")
        .exits(1)
        .says("UNSET");
    sandbox
        .dlq("list --password-file missing")
        .exits(1)
        .says("password file missing");
    sandbox
        .dlq("list --password-command 'echo hunter2; false'")
        .exits(1)
        .says("command failed")
        .never_says("hunter2");
    sandbox
        .dlq("list --password-env A --password-file b")
        .exits(2)
        .says("more than one");
}

#[test]
fn ctrl_c_ends_the_wait_for_a_password_command() {
    let sandbox = Sandbox::new().env("DLQ_BROKER", format!("amqp://oncall@{}", closed_address()));
    let mut running =
        sandbox.start("group orders.dlq --password-command 'touch asked; exec sleep 300'");
    running.wait_until("it asks", || sandbox.path().join("asked").exists());
    running.signal(libc::SIGINT);
    running.wait().exits(130);
}

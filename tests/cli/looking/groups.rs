use serde_json::{Value, json};

use super::{START, column, groups, queue_of, rejected, with_error, with_header};

fn timeout(n: u64) -> Value {
    let line = rejected(
        &format!("t-{n}"),
        n,
        json!({"n": n, "currency": "EUR", "tax": n}),
    );
    let error = format!("stock service timed out after {n} ms");
    with_header(
        with_error(line, "TimeoutException", &error),
        "region",
        format!("r{}", n % 3),
    )
}

fn invalid(n: u64) -> Value {
    let line = rejected(&format!("v-{n}"), 50, json!({"n": n, "currency": null}));
    with_header(
        with_error(line, "ValidationException", "bad order"),
        "region",
        "antarctica",
    )
}

fn incident() -> Vec<Value> {
    (0..60).map(timeout).chain((0..20).map(invalid)).collect()
}

fn common(group: &Value) -> Vec<String> {
    let phrase = |c: &Value| {
        format!(
            "{} {}",
            c["field"].as_str().unwrap(),
            c["is"].as_str().unwrap()
        )
    };
    group["common"]
        .as_array()
        .unwrap()
        .iter()
        .map(phrase)
        .collect()
}

#[test]
fn a_group_says_what_broke_since_when_and_what_sets_it_apart() {
    let (_rig, sandbox) = queue_of(&incident());
    let report = sandbox.dlq("group orders.dlq --format json").ok().json();
    assert_eq!(
        json!([report["version"], report["total"], report["complete"]]),
        json!([1, 80, true])
    );
    let found = report["groups"].as_array().unwrap();
    assert_eq!(
        column(found, "reason"),
        json!(["TimeoutException", "ValidationException"])
    );
    assert_eq!(column(found, "class"), json!(["transient", "permanent"]));
    assert_eq!(column(found, "count"), json!([60, 20]));
    assert_eq!(column(found, "share"), json!([0.75, 0.25]));
    assert_eq!(found[0]["first_failed_at"], "2026-03-04T05:00:00Z");
    assert_eq!(found[0]["last_failed_at"], "2026-03-04T05:59:00Z");
    assert_eq!(
        common(&found[1]),
        [".tax missing", ".currency null", "header:region value"]
    );

    assert_eq!(common(&found[0]), [""; 0]);

    let timeline = &found[1]["timeline"];
    let start: jiff::Timestamp = timeline["start"].as_str().unwrap().parse().unwrap();
    let cell =
        (START + 3_000 - start.as_second() as u64) / timeline["step_seconds"].as_u64().unwrap();
    assert_eq!(timeline["counts"][cell as usize], 20);
    assert_eq!(timeline["start"], found[0]["timeline"]["start"]);

    let table = sandbox.dlq("group orders.dlq").ok();
    let table = table
        .says(".currency is null in all")
        .never_says("antarctica");
    let next = table.stdout.lines().last().unwrap();
    assert!(next.contains("dry-run orders.dlq --group"), "{table}");
    assert!(
        next.ends_with(found[0]["group"].as_str().unwrap()),
        "{table}"
    );
}

#[test]
fn with_no_error_recorded_the_bodies_give_the_diagnosis() {
    let line = |n: u64| {
        let currency = if n.is_multiple_of(4) {
            json!("EUR")
        } else {
            json!(null)
        };
        rejected(
            &format!("m-{n}"),
            n,
            json!({"n": n, "price": {"currency": currency}}),
        )
    };
    let (_rig, sandbox) = queue_of(&(0..40).map(line).collect::<Vec<_>>());
    let output = sandbox.dlq("group orders.dlq").ok();
    output
        .says(".price.currency is null in 75%")
        .says("--by shape");
    let table = sandbox.dlq("group orders.dlq --by shape").ok();
    table
        .says("\n.price.currency null ")
        .never_says(".n number");
    let shapes = groups(&sandbox, "--by shape");
    assert_eq!(column(&shapes, "count"), json!([30, 10]));
    assert_eq!(shapes[0]["by"]["shape"], ".n number, .price.currency null");
}

#[test]
fn an_envelope_field_is_common_only_if_every_message_has_it() {
    let line = |n: u64| {
        let version = if n == 777 { "2.0" } else { "1.0" };
        let failure =
            json!({"reason_code": "TIMEOUT", "consumer": "billing", "consumer_version": version});
        rejected(
            "m",
            0,
            json!({"message_id": format!("m-{n}"), "event_type": "paid", "failure": failure}),
        )
    };
    let (_rig, sandbox) = queue_of(&(0..1_000).map(line).collect::<Vec<_>>());
    let found = common(&groups(&sandbox, "")[0]);
    assert!(found.contains(&"consumer value".into()), "{found:?}");
    assert!(
        !found.contains(&"consumer_version value".into()),
        "{found:?}"
    );
}

#[test]
fn by_takes_fields_headers_and_paths_and_hides_payload_values() {
    let (_rig, sandbox) = queue_of(&incident());
    let labels = |flags: &str| column(&groups(&sandbox, flags), "by");
    assert_eq!(
        labels("--by class,source"),
        json!([{"class": "transient", "source": "orders"}, {"class": "permanent", "source": "orders"}])
    );
    assert_eq!(
        labels("--by .currency"),
        json!([{".currency": "<string, 3> #1"}, {".currency": "null"}])
    );
    assert_eq!(
        labels("--by .currency --reveal")[0],
        json!({".currency": "EUR"})
    );
    assert_eq!(
        labels("--by header:region --reveal")[0],
        json!({"header:region": "antarctica"})
    );
    assert_eq!(
        column(&groups(&sandbox, "--by header:region"), "count"),
        json!([20, 20, 20, 20])
    );
    assert_eq!(groups(&sandbox, "--by source")[0]["reason"], Value::Null);
}

#[test]
fn one_message_in_full_has_its_deaths_and_stack_trace() {
    let (_rig, sandbox) = queue_of(&incident());
    let output = sandbox.dlq("inspect orders.dlq --id v-3").ok();
    output
        .says("Message v-3")
        .says("rejected, in orders")
        .says("at com.shop.Orders.take(Orders.java:7)")
        .says(r#""currency": null"#);
}

#[test]
fn a_repeated_death_dates_only_the_first_failure() {
    let mut line = rejected("a", 0, "{}");
    line["headers"][0][1][0]["count"] = 3.into();
    let (_rig, sandbox) = queue_of(&[line]);
    let group = &groups(&sandbox, "--since 2026-03-04")[0];
    assert_eq!(group["first_failed_at"], "2026-03-04T05:00:00Z");
    assert_eq!(group["last_failed_at"], Value::Null);
    assert!(groups(&sandbox, "--until 2026-03-05").is_empty());
}

#[test]
fn an_empty_queue_is_an_answer() {
    let (_rig, sandbox) = queue_of(&[]);
    for command in ["group", "inspect"] {
        sandbox
            .dlq(&format!("{command} orders.dlq"))
            .ok()
            .says("no dead letters");
        let report = sandbox
            .dlq(&format!("{command} orders.dlq --format json"))
            .ok()
            .json();
        assert_eq!(
            json!([report["total"], report["complete"]]),
            json!([0, true])
        );
    }
}

#[test]
fn the_overview_shows_the_error_behind_springs_wrapper() {
    let failed = |wrapper: &str, error: &str| {
        let headers = json!({
            "kafka_dlt-original-topic": "orders",
            "kafka_dlt-exception-cause-fqcn": "java.io.IOException",
            "kafka_dlt-exception-message": format!("{wrapper}; {error}"),
        });
        json!({"broker": "kafka", "headers": headers, "body": "x"})
    };
    let (_rig, sandbox) = queue_of(&[
        failed("Listener failed", "disk is full"),
        failed(
            "Listener method 'void on(Order)' threw exception",
            "pipe is broken",
        ),
    ]);
    let shown = sandbox.dlq("group orders.dlq").ok().never_says("Listener");
    let (overview, _) = shown.stdout.split_once("\nGroup ").unwrap();
    assert!(
        overview.contains("disk is full") && overview.contains("pipe is broken"),
        "{shown}"
    );
}

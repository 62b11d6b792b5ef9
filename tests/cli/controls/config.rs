use super::Team;
use crate::support::Sandbox;

#[test]
fn a_mistake_is_named_with_its_line_and_no_secret() {
    let cases = [
        ("[queues.a]\nmax_rte = 5", "did you mean `max_rate`"),
        ("\n[queue.a]", "did you mean `queues`"),
        ("\n[queues.orders.dlq]", "[queues.\"orders.dlq\"]"),
        ("[queues.a.triage]\nsorce = \"b\"", "unknown key `sorce`"),
        (
            "[queues.a.check]\nwarn_dept = 1",
            "did you mean `warn_depth`",
        ),
        ("[queues.a]\nmax_rate = 0", "1 or more"),
        (
            "[queues.a]\nrequire_approval = \"replay\"",
            "square brackets",
        ),
        (
            "[queues.a]\nrequire_approval = [\"replays\"]",
            "did you mean `replay`",
        ),
        ("[queues.a]\nrequire_flags = [\"fix\"]", "no flag `fix`"),
        ("[queues.a]\ndedup_window = \"24\"", "unit"),
        (
            "\n[event_types.a]\nshow_fields = [\".a\"]",
            "only policy keys",
        ),
        ("[roles]\nreply = []", "did you mean `replay`"),
        ("[approvers]\nlead = [\"hunter2\"]", "SSH public key"),
        (
            "[archive]\nrecipients = [\"AGE-SECRET-KEY-hunter2\"]",
            "public key",
        ),
        ("\ndefault_profile = \"a\"", "no such profile"),
        ("\n[profiles.a]\nuser = \"b\"", "no broker"),
        ("[profiles.a]\npassword = \"hunter2\"", "password_env"),
        ("[profiles.a]\nbroker = \"amqp://a:hunter2\"", "port"),
        (
            "[profiles.a]\nbroker = \"amqp://a:hunter2@localhost",
            "quotes",
        ),
        (
            "[profiles]\na = \"amqp://a:hunter2 b@localhost\"",
            "`broker` key",
        ),
    ];
    for (config, explanation) in cases {
        let output = Sandbox::new().config(config).dlq("audit").exits(1);
        output
            .says("config.toml, line 2:")
            .says(explanation)
            .never_says("hunter2");
    }
    Sandbox::new()
        .config("version = 2\nnew = 1")
        .dlq("audit")
        .exits(1)
        .says("upgrade");
}

#[test]
fn a_broken_config_is_unknown_to_monitoring_and_nothing_to_completions() {
    let sandbox = Sandbox::new().config("nonsense");
    sandbox.dlq("check").exits(3).says("line 1");
    sandbox.dlq("check --no-such-flag").exits(3);
    sandbox.dlq("check --help").ok();
    sandbox.dlq("completions bash").ok();
}

#[test]
fn the_users_config_folder_is_read_and_the_working_folder_is_not() {
    let sandbox = Sandbox::new();
    for name in ["config.toml", "dlq.toml", ".dlq.toml"] {
        sandbox.write(name, "[roles]");
    }
    sandbox.dlq("audit").ok();
    sandbox.write("blank.toml", "");
    sandbox
        .dlq("audit --config blank.toml")
        .ok()
        .says("no policy applies");
    sandbox
        .dlq("audit --config missing.toml")
        .exits(1)
        .says("missing.toml");
    sandbox.write(".config/dlq/config.toml", "[roles]");
    sandbox.dlq("audit").exits(6);
}

#[test]
fn a_config_saved_on_windows_means_the_same() {
    let (sandbox, text) = (
        Sandbox::new().config(""),
        "\u{feff}[roles]\r\nreplay = [\"José\"]\r\n",
    );
    let sandbox = sandbox.env("DLQ_ACTOR", "José");
    for bytes in [
        text.into(),
        text.encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    ] {
        sandbox.write("config.toml", bytes);
        sandbox.dlq("audit").ok();
        sandbox.dlq("prune").exits(6);
    }
    sandbox.write("config.toml", b"[roles]\nreplay = [\"Jos\xe9\"]");
    sandbox.dlq("audit").exits(1).says("UTF-8");
}

#[test]
fn a_flag_beats_a_variable_which_beats_the_default_profile() {
    let team = Team::with("");
    let full = team.rig.dir().display();
    let sandbox = Sandbox::new().env("DLQ_CONFIG", "team/dlq.toml");
    sandbox.write("team/dlq.toml", format!("default_profile = \"full\"\nprofiles.full.broker = \"file:{full}\"\nprofiles.empty.broker = \"file:queues\""));
    sandbox.write("team/queues/orders.dlq.jsonl", "");
    let total = |sandbox: &Sandbox, flags: &str| {
        sandbox
            .dlq(&format!("{flags} group orders.dlq --format json"))
            .ok()
            .json()["total"]
            .clone()
    };

    assert_eq!(total(&sandbox, ""), 6);
    let sandbox = sandbox.env("DLQ_PROFILE", "empty");
    assert_eq!(total(&sandbox, ""), 0);
    assert_eq!(total(&sandbox, &format!("--broker file:{full}")), 6);
    sandbox
        .dlq("group orders.dlq --profile full")
        .ok()
        .says("dlq --profile full ");
    sandbox
        .dlq("group orders.dlq --profile ful")
        .exits(2)
        .says("empty, full");
    sandbox
        .dlq("--profile full group orders.dlq --broker file:x")
        .exits(2)
        .says("both");
}

#[test]
fn configured_fields_are_shown_and_no_others() {
    let team = Team::with_rules("show_fields = [\".payload.n\"]");
    let lines = team
        .oncall
        .dlq("inspect orders.dlq --id m-4 --format jsonl")
        .ok()
        .never_says("planted")
        .jsonl();
    assert_eq!(lines[0]["body"]["payload"]["n"], 4);
}

#[test]
fn the_example_in_the_manual_is_valid() {
    let page = include_str!("../../../docs/config.md");
    let example = page
        .split("```toml")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    Sandbox::new().config(example).dlq("audit --limit 1").ok();
}

#[test]
fn what_pasting_does_to_a_config_is_named() {
    for (text, cause) in [
        (
            "```toml\nversion = 1\n```\n",
            "line 1: it is a Markdown fence",
        ),
        ("version = 1\r[archive]\r", "carriage return alone"),
        (
            "[archive]\nretention\u{a0}= '1d'",
            "line 2: it has a no-break",
        ),
        ("[archive]\nretention = “1d”", "line 2: it has curly quotes"),
    ] {
        let sandbox = crate::support::Sandbox::new().config(text);
        sandbox.dlq("status").exits(1).says(cause);
    }
}

//! What a change asks of a person: the groups, a yes, and a new body.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{FromRawFd, OwnedFd};
use std::process::{Child, Stdio};
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};

use crate::support::rigs::file::FileRig;
use crate::support::{Rig, Sandbox, letters, sorted_ids, wait_until};

/// `dlq` at a pseudo-terminal.
struct Terminal {
    child: Child,
    keyboard: File,
    screen: Arc<Mutex<Vec<u8>>>,
}

impl Terminal {
    fn start(sandbox: &Sandbox, line: &str) -> Self {
        let (mut ours, mut theirs) = (0, 0);
        // SAFETY: the call fills in two new descriptors, which nothing else owns.
        let (keyboard, theirs) = unsafe {
            let opened = libc::openpty(&mut ours, &mut theirs, null_mut(), null_mut(), null_mut());
            assert_eq!(opened, 0);
            (File::from_raw_fd(ours), OwnedFd::from_raw_fd(theirs))
        };
        let mut command = sandbox.command(&shlex::split(line).unwrap());
        command.stdin(theirs.try_clone().unwrap()).stderr(theirs);
        let child = command.stdout(Stdio::null()).spawn().unwrap();
        let screen = Arc::new(Mutex::new(Vec::new()));
        let (mut output, shown) = (keyboard.try_clone().unwrap(), screen.clone());
        std::thread::spawn(move || {
            let mut block = [0; 4096];
            while let Ok(length @ 1..) = output.read(&mut block) {
                shown.lock().unwrap().extend(&block[..length]);
            }
        });
        Self {
            child,
            keyboard,
            screen,
        }
    }

    fn answer(&mut self, question: &str, keys: &str) {
        wait_until(question, || {
            String::from_utf8_lossy(&self.screen.lock().unwrap()).contains(question)
        });
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    fn exit_code(&mut self) -> Option<i32> {
        wait_until("it ends", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap().code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn a_picked_group_is_discarded_only_after_a_yes() {
    let rig = FileRig::new();
    rig.dead_letter(&letters("m", 3, &["TIMEOUT", "VALIDATION_FAILED"]));
    let sandbox = Sandbox::on(&rig);
    for (answer, code, depth) in [("n\n", 6, 3), ("y\n", 0, 1)] {
        let mut terminal = Terminal::start(&sandbox, "discard orders.dlq --why obsolete");
        terminal.answer("Which groups to discard?", " \n");
        terminal.answer("Discard 2 messages from orders.dlq?", answer);
        assert_eq!(
            (terminal.exit_code(), rig.depth("orders.dlq")),
            (Some(code), depth)
        );
    }
    assert_eq!(sorted_ids(&rig.drain("orders.dlq")), ["m-1"]);
    assert_eq!(sandbox.audit()[0]["action"], "discard.look");
}

#[test]
fn the_body_saved_in_the_editor_is_the_one_sent() {
    let rig = FileRig::new();
    rig.dead_letter(&letters("m", 2, &["TIMEOUT"]));
    let sandbox = Sandbox::on(&rig).env("EDITOR", "sh editor.sh");
    // A save is known by the file's time, which a script is too quick to change.
    let editor =
        r#"jq '.mended = true' "$1" > saved && cat saved > "$1" && touch -t 209901010000 "$1""#;
    sandbox.write("editor.sh", editor);
    let replay = "replay orders.dlq --editor --no-guard --yes";
    sandbox
        .dlq(&format!("{replay} --all"))
        .exits(2)
        .says("several");
    sandbox
        .dlq(&format!("{replay} --id m-1"))
        .ok()
        .says(".mended");
    let sent = rig.drain("orders");
    assert_eq!(sorted_ids(&sent), ["m-1"]);
    assert!(String::from_utf8_lossy(&sent[0].body).contains(r#""mended":true"#));
}

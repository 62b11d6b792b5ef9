//! The rigs judge `dlq`, so they are checked without it.

use crate::support::{Consumer, Rig, Verdict, letters, sorted_ids, wait_until};

on_every_rig!(only_failed_messages_become_dead_letters);

fn only_failed_messages_become_dead_letters(rig: &dyn Rig) {
    let originals = rig.dead_letter(&letters("old", 3, &["TIMEOUT"]));
    let consumer = Consumer::start(rig, |message| match message.cause().as_str() {
        "FINE" => Verdict::Accept,
        _ => Verdict::Fail,
    });
    rig.publish(rig.source(), &letters("new", 2, &["FINE", "TIMEOUT"]));
    consumer.wait_for(2);
    wait_until("one more has died", || rig.depth(rig.dlq()) == 4);
    assert_eq!(sorted_ids(&consumer.accepted()), ["new-0"]);
    drop(consumer);

    let dead = rig.drain(rig.dlq());
    assert_eq!(sorted_ids(&dead), ["new-1", "old-0", "old-1", "old-2"]);
    assert!(dead[0].app_headers().len() >= 3);
    assert_eq!(dead[0].app_headers(), originals[0].app_headers());
    assert_eq!((rig.depth(rig.source()), rig.depth(rig.dlq())), (0, 0));
    assert!(rig.exists(rig.dlq()) && !rig.exists("no-such-queue"));
}

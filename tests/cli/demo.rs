use crate::support::Sandbox;

#[test]
fn the_demo_walks_an_incident_and_leaves_a_sandbox_that_works() {
    let sandbox = Sandbox::new();
    let folder = tempfile::tempdir().unwrap();
    let dir = folder.path().join("play").display().to_string();
    sandbox
        .dlq(&format!("demo --dir {dir}"))
        .exits(0)
        .says("$ dlq group orders.dlq")
        .says("240 of 240 sent")
        .says("the canary failed")
        .says("73 of 73 discarded");

    let queues = format!("--broker file:{dir}/queues --format json");
    assert_eq!(
        sandbox
            .dlq(&format!("group orders.dlq {queues}"))
            .exits(0)
            .json()["total"],
        0
    );
    assert_eq!(
        sandbox
            .dlq(&format!("group orders.last-week.dlq {queues}"))
            .exits(0)
            .json()["total"],
        313
    );
    sandbox
        .dlq(&format!("demo --dir {dir}"))
        .exits(2)
        .says("is not empty");
}

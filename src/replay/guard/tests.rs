use super::*;

const WATCH: Duration = Duration::from_secs(5);

fn after_one_send() -> Guard {
    let limits = GuardLimits {
        canary: 0,
        watch: WATCH,
        max_failure_percent: 10.0,
        max_backlog: 1000,
        max_latency: None,
        probe: None,
        counter_lag: Duration::ZERO,
        tolerance: Duration::from_secs(1),
    };
    let mut guard = Guard::new(limits, Rate::of(50), 0, false, Instant::now());
    let idle = Load {
        waiting: Some(0),
        ..Load::default()
    };
    guard.add_lane("orders".into(), idle);
    guard.hand(0);
    guard.settle(0, 0, true);
    guard.observe_load(0, Instant::now(), idle);
    guard
}

#[tokio::test(start_paused = true)]
async fn arrivals_that_stay_unread_pause_the_run_and_then_stop_it() {
    let mut guard = after_one_send();
    assert!(guard.room(0) > 0);
    guard.unread = Some(1);
    assert_eq!((guard.tick(), guard.room(0)), (Ok(()), 0));
    tokio::time::advance(BLIND * 2).await;
    guard.observe_arrivals(Instant::now(), 0, 0, 0);
    assert!(guard.tick().unwrap_err().contains("could not be read"));
}

#[tokio::test(start_paused = true)]
async fn a_verdict_needs_a_look_that_began_after_the_watch() {
    let (mut guard, early) = (after_one_send(), Instant::now());
    tokio::time::advance(WATCH).await;
    for (asked, resolved) in [(early, 0), (Instant::now(), 1)] {
        guard.observe_arrivals(asked, 0, 0, 0);
        assert_eq!(guard.tick(), Ok(()));
        assert_eq!(guard.take_resolved().iter().count(), resolved);
    }
}

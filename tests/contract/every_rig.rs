//! Turns functions that take a `&dyn Rig` into a test for each kind of queue.

/// `cargo test on_kafka` then runs one rig's tests.
macro_rules! on_every_rig {
    ($($test:ident),* $(,)?) => {
        on_rig!(on_file, crate::support::rigs::file::FileRig::new(), $($test),*);
        on_every_broker!($($test),*);
    };
}

macro_rules! on_every_broker {
    ($($test:ident),* $(,)?) => {
        on_rig!(on_classic, crate::support::rigs::rabbitmq::RabbitRig::classic(), $($test),*);
        on_rig!(on_quorum, crate::support::rigs::rabbitmq::RabbitRig::quorum(), $($test),*);
        on_rig!(on_standard, crate::support::rigs::sqs::SqsRig::standard(), $($test),*);
        on_rig!(on_fifo, crate::support::rigs::sqs::SqsRig::fifo(), $($test),*);
        on_rig!(on_kafka, crate::support::rigs::kafka::KafkaRig::new(), $($test),*);
    };
}

macro_rules! on_rig {
    ($module:ident, $rig:expr, $($test:ident),*) => {
        mod $module {
            $(#[test]
            fn $test() {
                super::$test(&$rig);
            })*
        }
    };
}

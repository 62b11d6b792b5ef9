//! The server's time, which stamps messages and expires leases whatever this machine's clock says.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use aws_sdk_sqs::config::interceptors::BeforeDeserializationInterceptorContextRef;
use aws_sdk_sqs::config::{ConfigBag, Intercept, RuntimeComponents};
use aws_sdk_sqs::error::BoxError;
use jiff::Timestamp;

#[derive(Clone, Debug, Default)]
pub struct Clock {
    ahead_ms: Arc<AtomicI64>,
}

impl Clock {
    pub fn now_ms(&self) -> i64 {
        Timestamp::now().as_millisecond() + self.ahead_ms.load(Ordering::Relaxed)
    }
}

impl Intercept for Clock {
    fn name(&self) -> &'static str {
        "Clock"
    }

    fn read_after_transmit(
        &self,
        context: &BeforeDeserializationInterceptorContextRef<'_>,
        _: &RuntimeComponents,
        _: &mut ConfigBag,
    ) -> Result<(), BoxError> {
        let date = context.response().headers().get("date");
        if let Some(date) = date.and_then(|date| jiff::fmt::rfc2822::parse(date).ok()) {
            let age = Timestamp::now().as_millisecond() - date.timestamp().as_millisecond();
            // The header has whole seconds and took time to arrive, so a clock that it does not
            // contradict is the better one.
            let ahead = if (0..5_000).contains(&age) {
                0
            } else {
                1_000 - age
            };
            self.ahead_ms.store(ahead, Ordering::Relaxed);
        }
        Ok(())
    }
}

//! Every unsafe call into librdkafka, behind safe types. The `rdkafka` crate's own wrappers lack
//! topic IDs and the current group calls, panic on a header name that is not UTF-8, and cannot
//! read a partition without a consumer group.
//!
//! Two rules make the calls sound. What librdkafka allocates for us is an [`Owned`], and whatever
//! points into one is used before it drops. What belongs to a client holds that [`Client`], so the
//! client is destroyed last.

mod admin;
mod consume;
mod groups;
mod produce;

use std::collections::{BTreeMap, VecDeque};
use std::ffi::{CStr, CString, c_char, c_int};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{fmt, ptr, slice, thread};

use rdkafka::bindings as c;
pub use rdkafka::types::RDKafkaErrorCode as Code;

pub use self::admin::{Cluster, Config, Edge, Topic};
pub use self::consume::{Feed, Fetched, Record};
pub use self::groups::Group;
pub use self::produce::{Draft, Outcome, Producer, java_partition};
use super::lock;

/// How many of a client's latest connection failures are kept to explain an error.
const TROUBLES: usize = 8;

pub type Properties = BTreeMap<String, String>;
/// Gives an OAUTHBEARER token and its expiry in milliseconds, or why there is none.
pub type TokenSource = Arc<dyn Fn() -> Result<(String, i64), String> + Send + Sync>;

#[derive(Clone, Debug)]
pub struct Fault {
    pub code: Code,
    pub text: String,
}

impl Fault {
    pub fn new(code: Code, text: impl Into<String>) -> Self {
        let text = text.into();
        Self { code, text }
    }

    fn check(code: c::rd_kafka_resp_err_t) -> Result<(), Self> {
        match Code::from(code) {
            Code::NoError => Ok(()),
            // SAFETY: the description is a static string.
            other => Err(Self::new(other, unsafe { text(c::rd_kafka_err2str(code)) })),
        }
    }

    /// # Safety
    /// `detail` is null or a C string.
    unsafe fn check_with(code: c::rd_kafka_resp_err_t, detail: *const c_char) -> Result<(), Self> {
        Self::check(code).map_err(|fault| match unsafe { text(detail) } {
            detail if detail.is_empty() => fault,
            detail => Self::new(fault.code, detail),
        })
    }

    /// # Safety
    /// `error` is null or live.
    unsafe fn check_object(error: *const c::rd_kafka_error_t) -> Result<(), Self> {
        if error.is_null() {
            return Ok(());
        }
        unsafe { Self::check(c::rd_kafka_error_code(error)) }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// A librdkafka object and the call that frees it.
struct Owned<T>(*mut T, unsafe extern "C" fn(*mut T));

// SAFETY: librdkafka's objects are tied to no thread, and its handles lock themselves.
unsafe impl<T> Send for Owned<T> {}
unsafe impl<T> Sync for Owned<T> {}

impl<T> Owned<T> {
    fn new(pointer: *mut T, destroy: unsafe extern "C" fn(*mut T)) -> Option<Self> {
        (!pointer.is_null()).then(|| Self(pointer, destroy))
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        if !self.0.is_null() {
            // SAFETY: this is the only owner.
            unsafe { (self.1)(self.0) }
        }
    }
}

/// Where a call writes why it failed.
struct Reason([c_char; Self::SIZE]);

impl Reason {
    const SIZE: usize = 512;

    fn new() -> Self {
        Self([0; Self::SIZE])
    }

    fn buffer(&mut self) -> *mut c_char {
        self.0.as_mut_ptr()
    }

    fn fault(&self) -> Fault {
        // SAFETY: the buffer starts zeroed, and librdkafka terminates what it writes.
        Fault::new(Code::InvalidArgument, unsafe { text(self.0.as_ptr()) })
    }
}

/// # Safety
/// `pointer` is null or a C string.
unsafe fn text(pointer: *const c_char) -> String {
    if pointer.is_null() {
        return String::new();
    }
    let text = unsafe { CStr::from_ptr(pointer) };
    text.to_string_lossy().into_owned()
}

/// The array that `get` returns, with the length that it writes.
///
/// # Safety
/// The array outlives `'a`.
unsafe fn array<'a, T>(get: impl FnOnce(*mut usize) -> *const T) -> &'a [T] {
    let mut count = 0;
    match get(&raw mut count) {
        items if items.is_null() => &[],
        items => unsafe { slice::from_raw_parts(items, count) },
    }
}

fn c_string(text: &str) -> Result<CString, Fault> {
    CString::new(text).map_err(|_| Fault::new(Code::InvalidArgument, "a name holds a zero byte"))
}

fn millis(time: Duration) -> c_int {
    c_int::try_from(time.as_millis()).unwrap_or(c_int::MAX)
}

/// What a client shares with the thread that serves its events.
#[derive(Default)]
struct Shared {
    troubles: Mutex<VecDeque<String>>,
    /// Every broker has failed once, or one refused the login.
    rebuffed: AtomicBool,
    closing: AtomicBool,
    deliveries: Mutex<produce::Deliveries>,
}

impl Shared {
    fn note(&self, trouble: String) {
        let mut troubles = lock(&self.troubles);
        troubles.truncate(TROUBLES - 1);
        troubles.push_front(trouble);
    }
}

struct Native {
    // In the order in which they must be destroyed.
    events: Owned<c::rd_kafka_queue_t>,
    handle: Owned<c::rd_kafka_t>,
    shared: Arc<Shared>,
}

/// The last of these to drop tells the event thread to destroy the client, which can block.
struct Closer(Arc<Native>);

impl Drop for Closer {
    fn drop(&mut self) {
        self.0.shared.closing.store(true, Ordering::Release);
        // SAFETY: the queue is live.
        unsafe { c::rd_kafka_queue_yield(self.0.events.0) }
    }
}

/// A connection to the cluster. Its calls block.
#[derive(Clone)]
pub struct Client(Arc<Closer>);

impl Client {
    pub fn reader(properties: &Properties, tokens: Option<TokenSource>) -> Result<Self, Fault> {
        Self::new(c::rd_kafka_type_t::RD_KAFKA_CONSUMER, properties, tokens)
    }

    fn new(
        kind: c::rd_kafka_type_t,
        properties: &Properties,
        tokens: Option<TokenSource>,
    ) -> Result<Self, Fault> {
        let shared = Arc::<Shared>::default();
        let mut events = c::RD_KAFKA_EVENT_ERROR;
        if kind == c::rd_kafka_type_t::RD_KAFKA_PRODUCER {
            events |= c::RD_KAFKA_EVENT_DR;
        }
        if tokens.is_some() {
            events |= c::RD_KAFKA_EVENT_OAUTHBEARER_TOKEN_REFRESH;
        }
        let mut reason = Reason::new();
        // SAFETY: `shared` outlives the handle that points to it; a new handle owns its config.
        let native = unsafe {
            let mut config = configure(properties)?;
            c::rd_kafka_conf_set_events(config.0, events);
            c::rd_kafka_conf_set_opaque(config.0, Arc::as_ptr(&shared).cast_mut().cast());
            c::rd_kafka_conf_set_log_cb(config.0, Some(log));
            let handle = c::rd_kafka_new(kind, config.0, reason.buffer(), Reason::SIZE);
            let handle = Owned::new(handle, c::rd_kafka_destroy).ok_or_else(|| reason.fault())?;
            config.0 = ptr::null_mut();
            let events = c::rd_kafka_queue_get_main(handle.0);
            Arc::new(Native {
                events: Owned(events, c::rd_kafka_queue_destroy),
                handle,
                shared,
            })
        };
        let served = native.clone();
        thread::Builder::new()
            .name("kafka-events".to_owned())
            .spawn(move || served.serve(tokens.as_ref()))
            .map_err(|cause| Fault::new(Code::Fail, cause.to_string()))?;
        Ok(Self(Arc::new(Closer(native))))
    }

    /// The latest connection failures in librdkafka's words, newest first.
    pub fn troubles(&self) -> Vec<String> {
        lock(&self.shared().troubles).iter().cloned().collect()
    }

    fn handle(&self) -> *mut c::rd_kafka_t {
        self.0.0.handle.0
    }

    fn shared(&self) -> &Shared {
        &self.0.0.shared
    }

    fn queue(&self) -> Owned<c::rd_kafka_queue_t> {
        // SAFETY: the handle is live.
        let queue = unsafe { c::rd_kafka_queue_new(self.handle()) };
        Owned(queue, c::rd_kafka_queue_destroy)
    }

    fn topic_handle(&self, name: &str) -> Result<Owned<c::rd_kafka_topic_t>, Fault> {
        let name = c_string(name)?;
        // SAFETY: the handle is live, and the name is copied.
        let topic = unsafe { c::rd_kafka_topic_new(self.handle(), name.as_ptr(), ptr::null_mut()) };
        Owned::new(topic, c::rd_kafka_topic_destroy)
            .ok_or_else(|| Fault::new(Code::InvalidTopic, "not a topic name"))
    }
}

fn configure(properties: &Properties) -> Result<Owned<c::rd_kafka_conf_t>, Fault> {
    // SAFETY: takes nothing.
    let config = Owned(unsafe { c::rd_kafka_conf_new() }, c::rd_kafka_conf_destroy);
    for (name, value) in properties {
        // librdkafka's own reason would quote the value, which may be a secret.
        let invalid = || {
            Fault::new(
                Code::InvalidArgument,
                format!("{name} has an invalid value"),
            )
        };
        let (key, value) = (c_string(name)?, c_string(value).map_err(|_| invalid())?);
        let mut reason = Reason::new();
        let (key, value) = (key.as_ptr(), value.as_ptr());
        // SAFETY: both strings are copied.
        let set =
            unsafe { c::rd_kafka_conf_set(config.0, key, value, reason.buffer(), Reason::SIZE) };
        if set != c::rd_kafka_conf_res_t::RD_KAFKA_CONF_OK {
            return Err(invalid());
        }
    }
    Ok(config)
}

/// Without this, librdkafka writes to stderr.
unsafe extern "C" fn log(
    handle: *const c::rd_kafka_t,
    _level: c_int,
    facility: *const c_char,
    line: *const c_char,
) {
    // SAFETY: librdkafka passes C strings, and the handle's opaque is its `Shared`.
    unsafe {
        let (facility, line) = (text(facility), text(line));
        tracing::debug!("librdkafka {facility}: {line}");
        // Some failures to connect are logged but raise no event.
        if facility == "FAIL"
            && !handle.is_null()
            && let Some(shared) = c::rd_kafka_opaque(handle).cast::<Shared>().as_ref()
        {
            shared.note(line);
        }
    }
}

impl Native {
    fn serve(&self, tokens: Option<&TokenSource>) {
        while !self.shared.closing.load(Ordering::Acquire) {
            // SAFETY: the queue is live, and so is each event while it is read.
            unsafe {
                let event = c::rd_kafka_queue_poll(self.events.0, 1000);
                let Some(event) = Owned::new(event, c::rd_kafka_event_destroy) else {
                    continue;
                };
                match (c::rd_kafka_event_type(event.0), tokens) {
                    (c::RD_KAFKA_EVENT_DR, _) => lock(&self.shared.deliveries).report(&event),
                    (c::RD_KAFKA_EVENT_ERROR, _) => self.heed(&event),
                    (c::RD_KAFKA_EVENT_OAUTHBEARER_TOKEN_REFRESH, Some(tokens)) => {
                        self.set_token(tokens());
                    }
                    _ => {}
                }
            }
        }
    }

    fn heed(&self, event: &Owned<c::rd_kafka_event_t>) {
        let Err(fault) = event_fault(event) else {
            return;
        };
        tracing::debug!("librdkafka: {fault}");
        if fault.code != Code::AllBrokersDown {
            self.shared.note(fault.text);
        }
        if matches!(fault.code, Code::AllBrokersDown | Code::Authentication) {
            self.shared.rebuffed.store(true, Ordering::Release);
        }
    }

    fn set_token(&self, token: Result<(String, i64), String>) {
        let string = |text: String| CString::new(text).unwrap_or_default();
        let (handle, mut reason) = (self.handle.0, Reason::new());
        // SAFETY: the handle is live, and the strings are copied.
        unsafe {
            let set = token.and_then(|(token, expiry)| {
                let code = c::rd_kafka_oauthbearer_set_token(
                    handle,
                    string(token).as_ptr(),
                    expiry,
                    c"dlq".as_ptr(),
                    ptr::null_mut(),
                    0,
                    reason.buffer(),
                    Reason::SIZE,
                );
                Fault::check(code).map_err(|_| reason.fault().text)
            });
            if let Err(why) = set {
                c::rd_kafka_oauthbearer_set_token_failure(handle, string(why).as_ptr());
            }
        }
    }
}

fn event_fault(event: &Owned<c::rd_kafka_event_t>) -> Result<(), Fault> {
    // SAFETY: the event is live.
    unsafe {
        let code = c::rd_kafka_event_error(event.0);
        Fault::check_with(code, c::rd_kafka_event_error_string(event.0))
    }
}

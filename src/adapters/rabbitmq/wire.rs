//! The stream between lapin and the socket. lapin runs the connection and its requests; messages
//! and their confirms leave and join the stream here, through the [`Mailroom`].
//!
//! lapin ends the connection on a property that is not UTF-8, which the broker accepts, so one such
//! message would block every scan. It also hangs a return on the wrong confirm, and its work for
//! each message would be a third of a replay's.

use std::collections::VecDeque;
use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use async_rs::Tokio;
use async_rs::traits::Reactor;
use bytes::{Buf, Bytes, BytesMut};
use futures::{AsyncRead, AsyncWrite, Stream};
use lapin::AsyncTcpStream;

use super::frames::{Assembly, Frame, HEADER, HEARTBEAT, METHOD, Meaning, PUBLISH, put_frame};
use super::mail::{Event, Mailroom};

const BUFFER: usize = 256 * 1024;

pub type Socket = AsyncTcpStream<<Tokio as Reactor>::TcpStream>;

pub struct Wire {
    socket: Socket,
    mail: Mailroom,
    /// The broker's major version, from its greeting.
    major: Arc<OnceLock<u32>>,
    scratch: Box<[u8]>,
    received: BytesMut,
    assemblies: foldhash::HashMap<u16, Assembly>,
    for_lapin: BytesMut,
    written: BytesMut,
    for_broker: VecDeque<Bytes>,
    /// Taken from lapin, which offers them again until they are sent: with nothing left to write,
    /// it can sleep through the socket's readiness.
    unreported: usize,
}

impl Wire {
    pub fn new(socket: Socket, mail: Mailroom, major: Arc<OnceLock<u32>>) -> Self {
        Self {
            socket,
            mail,
            major,
            scratch: vec![0; BUFFER].into(),
            received: BytesMut::new(),
            assemblies: foldhash::HashMap::default(),
            for_lapin: BytesMut::new(),
            written: BytesMut::new(),
            for_broker: VecDeque::new(),
            unreported: 0,
        }
    }

    fn sort_received(&mut self) -> io::Result<()> {
        let mut input = &self.received[..];
        let mut events = foldhash::HashMap::<u16, Vec<Event>>::default();
        let mut ended = Vec::new();
        while let Some(frame) = Frame::next(&mut input)? {
            let channel = frame.channel;
            match self.assemblies.entry(channel).or_default().add(&frame)? {
                Meaning::Part => continue,
                Meaning::Event(event) => {
                    events.entry(channel).or_default().push(event);
                    continue;
                }
                Meaning::End(cause) => {
                    let closed = cause.map(Event::Closed);
                    events.entry(channel).or_default().extend(closed);
                    ended.push(channel);
                }
                Meaning::Greeting { major } => drop(self.major.set(major)),
                Meaning::Other => {}
            }
            put_frame(&mut self.for_lapin, frame.kind, channel, &[frame.payload]);
        }
        let used = self.received.len() - input.len();
        self.received.advance(used);
        if used > 0 && self.for_lapin.is_empty() {
            // A broker that is sending messages sends no heartbeats, and lapin would give it up.
            put_frame(&mut self.for_lapin, HEARTBEAT, 0, &[]);
        }
        for (channel, events) in events {
            self.mail.deliver(channel, events);
        }
        for channel in ended {
            self.assemblies.remove(&channel);
            self.mail.close(channel);
        }
        Ok(())
    }

    fn sort_written(&mut self) -> io::Result<()> {
        if self.written.starts_with(b"AMQP") {
            self.for_broker.push_back(self.written.split().freeze());
        }
        let (mut input, mut plain) = (&self.written[..], BytesMut::new());
        while let Some(frame) = Frame::next(&mut input)? {
            match frame.kind {
                // Every publish of lapin's is an empty stand-in for frames that were posted.
                METHOD if frame.payload.starts_with(&PUBLISH) => {
                    self.for_broker.push_back(plain.split().freeze());
                    self.for_broker.extend(self.mail.collect(frame.channel));
                }
                HEADER => {}
                kind => put_frame(&mut plain, kind, frame.channel, &[frame.payload]),
            }
        }
        self.for_broker.push_back(plain.freeze());
        let used = self.written.len() - input.len();
        self.written.advance(used);
        Ok(())
    }

    fn poll_send(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        while let Some(bytes) = self.for_broker.front_mut() {
            while !bytes.is_empty() {
                match ready!(Pin::new(&mut self.socket).poll_write(cx, bytes))? {
                    0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                    sent => bytes.advance(sent),
                }
            }
            self.for_broker.pop_front();
        }
        Poll::Ready(Ok(()))
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        self.mail.close_all();
    }
}

impl AsyncRead for Wire {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut [u8],
    ) -> Poll<io::Result<usize>> {
        let wire = self.get_mut();
        while wire.for_lapin.is_empty() {
            match ready!(Pin::new(&mut wire.socket).poll_read(cx, &mut wire.scratch))? {
                0 => return Poll::Ready(Ok(0)),
                read => wire.received.extend_from_slice(&wire.scratch[..read]),
            }
            wire.sort_received()?;
        }
        let given = buffer.len().min(wire.for_lapin.len());
        wire.for_lapin.copy_to_slice(&mut buffer[..given]);
        Poll::Ready(Ok(given))
    }
}

impl AsyncWrite for Wire {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let wire = self.get_mut();
        if wire.unreported == 0 {
            wire.written.extend_from_slice(bytes);
            wire.sort_written()?;
            wire.unreported = bytes.len();
        }
        ready!(wire.poll_send(cx))?;
        Poll::Ready(Ok(std::mem::take(&mut wire.unreported)))
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(self.poll_send(cx))?;
        Pin::new(&mut self.socket).poll_flush(cx)
    }

    fn poll_close(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(self.poll_send(cx))?;
        Pin::new(&mut self.socket).poll_close(cx)
    }
}

/// Tokio's timers, for a lapin connection that is handed a [`Wire`] and so dials nothing itself.
#[derive(Clone, Debug)]
pub struct WireReactor(pub Tokio);

impl Reactor for WireReactor {
    type TcpStream = Wire;
    type Sleep = <Tokio as Reactor>::Sleep;

    fn register<H>(
        &self,
        _: H,
    ) -> io::Result<impl AsyncRead + AsyncWrite + Send + Unpin + 'static> {
        Err::<Wire, _>(io::ErrorKind::Unsupported.into())
    }

    fn sleep(&self, time: Duration) -> Self::Sleep {
        self.0.sleep(time)
    }

    fn interval(&self, time: Duration) -> impl Stream<Item = Instant> + Send + 'static {
        self.0.interval(time)
    }

    fn tcp_connect_addr(
        &self,
        _: SocketAddr,
    ) -> impl Future<Output = io::Result<Wire>> + Send + 'static {
        std::future::ready(Err(io::ErrorKind::Unsupported.into()))
    }
}

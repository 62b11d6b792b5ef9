//! Carries message properties past lapin as plain bytes.
//!
//! lapin ends the connection on a property that is not UTF-8, which the broker accepts. One such
//! message would block every scan, and each attempt would spend a delivery of the unseen messages
//! behind it. So this stream, between lapin and the socket, moves a delivery's address and
//! properties to the front of its body, and unwraps outgoing properties from a single header.

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, ready};
use std::time::{Duration, Instant};

use async_rs::Tokio;
use async_rs::traits::Reactor;
use bytes::{Buf, BufMut, Bytes, BytesMut};
use futures::{AsyncRead, AsyncWrite, Stream};
use lapin::types::{AMQPValue, FieldTable};
use lapin::{AsyncTcpStream, BasicProperties};

use super::convert;

const METHOD: u8 = 1;
const HEADER: u8 = 2;
const BODY: u8 = 3;
const HEARTBEAT: u8 = 8;
const TLS_ALERT: u8 = 0x15;
const FRAME_END: u8 = 0xce;
/// Type, channel and length.
const FRAME_HEAD: usize = 7;
/// Class, weight and body size, before a content header's properties.
const CONTENT_HEAD: usize = 12;
/// What [`wrap`] puts before the real properties: flags, table size, name, type and size.
const WRAPPING: usize = 13;
/// What a frame must have room for besides the properties.
pub const PROPERTIES_OVERHEAD: usize = FRAME_HEAD + CONTENT_HEAD + WRAPPING + 1;
/// Fits the smallest frame size that a broker may set.
const SMALL_BODY: usize = 4088;
const BUFFER: usize = 128 * 1024;

pub type Socket = AsyncTcpStream<<Tokio as Reactor>::TcpStream>;

/// Encoded properties, in the form that every publish must have.
pub fn wrap(properties: Vec<u8>) -> BasicProperties {
    let mut table = FieldTable::default();
    table.insert("p".into(), AMQPValue::ByteArray(properties.into()));
    BasicProperties::default().with_headers(table)
}

pub struct Wire {
    socket: Socket,
    /// The broker's major version, from its greeting.
    major: Arc<OnceLock<u32>>,
    scratch: Box<[u8]>,
    received: BytesMut,
    for_lapin: BytesMut,
    /// By channel, the exchange and routing key of the delivery whose header comes next.
    addresses: HashMap<u16, Bytes>,
    written: BytesMut,
    for_broker: BytesMut,
}

impl Wire {
    pub fn new(socket: Socket, major: Arc<OnceLock<u32>>) -> Self {
        Self {
            socket,
            major,
            scratch: vec![0; BUFFER].into(),
            received: BytesMut::new(),
            for_lapin: BytesMut::new(),
            addresses: HashMap::new(),
            written: BytesMut::new(),
            for_broker: BytesMut::new(),
        }
    }

    fn translate_received(&mut self) -> io::Result<()> {
        while let Some((kind, channel, payload)) = next_frame(&mut self.received)? {
            let out = &mut self.for_lapin;
            if kind == HEADER && payload.len() >= CONTENT_HEAD {
                let address = self.addresses.remove(&channel).unwrap_or_default();
                let (head, properties) = payload.split_at(CONTENT_HEAD);
                let length = ((address.len() + properties.len()) as u32).to_be_bytes();
                let prefix = [&length, &address[..], properties].concat();
                let size = (&head[4..]).get_u64() + prefix.len() as u64;
                let empty = [&head[..4], &size.to_be_bytes(), &[0, 0]];
                put_frame(out, HEADER, channel, &empty);
                for chunk in prefix.chunks(SMALL_BODY) {
                    put_frame(out, BODY, channel, &[chunk]);
                }
            } else if let (METHOD, Some(start)) = (kind, address_start(&payload)) {
                put_frame(out, METHOD, channel, &[&payload[..start], &[0, 0]]);
                self.addresses.insert(channel, payload.slice(start..));
            } else {
                if let (METHOD, [0, 10, 0, 10, _, _, ..]) = (kind, &payload[..]) {
                    let major = convert::major_version(payload.slice(6..));
                    self.major.get_or_init(|| major.unwrap_or_default());
                }
                put_frame(out, kind, channel, &[&payload]);
            }
        }
        Ok(())
    }

    fn translate_written(&mut self) -> io::Result<()> {
        let out = &mut self.for_broker;
        if self.written.starts_with(b"AMQP") {
            out.put(self.written.split());
        }
        while let Some((kind, channel, payload)) = next_frame(&mut self.written)? {
            match payload.get(CONTENT_HEAD + WRAPPING..) {
                Some(properties) if kind == HEADER => {
                    put_frame(out, kind, channel, &[&payload[..CONTENT_HEAD], properties]);
                }
                _ => put_frame(out, kind, channel, &[&payload]),
            }
        }
        Ok(())
    }

    fn poll_send(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        while !self.for_broker.is_empty() {
            match ready!(Pin::new(&mut self.socket).poll_write(cx, &self.for_broker))? {
                0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
                sent => self.for_broker.advance(sent),
            }
        }
        Poll::Ready(Ok(()))
    }
}

/// Where the exchange and routing key begin in a `basic.deliver` or `basic.return`.
fn address_start(method: &[u8]) -> Option<usize> {
    let start = match *method {
        [0, 60, 0, 60, consumer_tag, ..] => 14 + usize::from(consumer_tag),
        [0, 60, 0, 50, _, _, reply_text, ..] => 7 + usize::from(reply_text),
        _ => return None,
    };
    (start < method.len()).then_some(start)
}

fn next_frame(buffer: &mut BytesMut) -> io::Result<Option<(u8, u16, Bytes)>> {
    let Some(mut head) = buffer.get(..FRAME_HEAD) else {
        return Ok(None);
    };
    let (kind, channel, length) = (head.get_u8(), head.get_u16(), head.get_u32() as usize);
    match kind {
        METHOD | HEADER | BODY | HEARTBEAT => {}
        TLS_ALERT => return Err(io::Error::other("the port expects TLS (amqps://)")),
        _ => return Err(io::Error::other("the port does not speak AMQP 0-9-1")),
    }
    let end = FRAME_HEAD + length;
    Ok((buffer.len() > end).then(|| {
        let frame = buffer.split_to(end + 1).freeze();
        (kind, channel, frame.slice(FRAME_HEAD..end))
    }))
}

fn put_frame(out: &mut BytesMut, kind: u8, channel: u16, parts: &[&[u8]]) {
    out.put_u8(kind);
    out.put_u16(channel);
    out.put_u32(parts.iter().map(|part| part.len() as u32).sum());
    parts.iter().for_each(|part| out.put_slice(part));
    out.put_u8(FRAME_END);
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
                read => wire.received.put_slice(&wire.scratch[..read]),
            }
            wire.translate_received()?;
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
        ready!(wire.poll_send(cx))?;
        wire.written.put_slice(bytes);
        wire.translate_written()?;
        Poll::Ready(Ok(bytes.len()))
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

//! A TCP proxy on loopback that can delay, stall and cut connections.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{mpsc, watch};
use tokio::time::Instant;

use super::block_on;

#[derive(Clone, Default)]
struct Weather {
    delay: Duration,
    stalled: bool,
    cuts: u32,
    requests: Arc<AtomicUsize>,
}

/// Runs until dropped.
pub struct Proxy {
    address: String,
    upstream: String,
    weather: watch::Sender<Weather>,
    task: tokio::task::JoinHandle<()>,
}

impl Proxy {
    /// `upstream` is `127.0.0.1:PORT`. Kafka clients stay on the proxy, since it puts its own
    /// port in the broker's metadata.
    pub fn to(upstream: &str) -> Self {
        let far: SocketAddr = upstream.parse().unwrap();
        let (weather, forecast) = watch::channel(Weather::default());
        block_on(async {
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let near = listener.local_addr().unwrap();
            let task = tokio::spawn(async move {
                while let Ok((client, _)) = listener.accept().await {
                    tokio::spawn(relay(client, near, far, forecast.clone()));
                }
            });
            Self {
                address: near.to_string(),
                upstream: upstream.into(),
                weather,
                task,
            }
        })
    }

    pub fn address(&self) -> &str {
        &self.address
    }

    pub fn upstream(&self) -> &str {
        &self.upstream
    }

    /// How many writes of its clients it has passed on: a measure of progress on any protocol.
    pub fn requests(&self) -> usize {
        self.weather.borrow().requests.load(Ordering::Relaxed)
    }

    /// Whether every connection has been closed at both ends.
    pub fn is_idle(&self) -> bool {
        // The one that is left belongs to the listener.
        self.weather.receiver_count() == 1
    }

    pub fn delay(&self, round_trip: Duration) {
        self.weather
            .send_modify(|weather| weather.delay = round_trip / 2);
    }

    /// Connections stay open, but nothing passes until `resume`.
    pub fn stall(&self) {
        self.weather.send_modify(|weather| weather.stalled = true);
    }

    pub fn resume(&self) {
        self.weather.send_modify(|weather| weather.stalled = false);
    }

    /// Closes every connection, dropping what is on its way. New ones are accepted.
    pub fn cut(&self) {
        self.weather.send_modify(|weather| weather.cuts += 1);
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn relay(
    client: TcpStream,
    near: SocketAddr,
    far: SocketAddr,
    mut weather: watch::Receiver<Weather>,
) {
    let cuts = weather.borrow().cuts;
    let Ok(server) = TcpStream::connect(far).await else {
        return;
    };
    let _ = (client.set_nodelay(true), server.set_nodelay(true));
    let ((from_client, to_client), (from_server, to_server)) =
        (client.into_split(), server.into_split());
    let requests = weather.borrow().requests.clone();
    let up = pump(from_client, to_server, weather.clone(), |_| {
        requests.fetch_add(1, Ordering::Relaxed);
    });
    let (theirs, ours) = (kafka_node(far), kafka_node(near));
    let down = pump(from_server, to_client, weather.clone(), |chunk| {
        while let Some(at) = memchr::memmem::find(chunk, &theirs) {
            chunk[at..at + ours.len()].copy_from_slice(&ours);
        }
    });
    tokio::select! {
        _ = async { tokio::join!(up, down) } => {}
        _ = weather.wait_for(|now| now.cuts != cuts) => {}
    }
}

/// A host and port as Kafka's protocol writes them.
fn kafka_node(address: SocketAddr) -> Vec<u8> {
    [
        address.ip().to_string().as_bytes(),
        &u32::from(address.port()).to_be_bytes(),
    ]
    .concat()
}

async fn pump(
    mut from: OwnedReadHalf,
    mut to: OwnedWriteHalf,
    mut weather: watch::Receiver<Weather>,
    rewrite: impl Fn(&mut [u8]),
) {
    let (arrivals, mut queue) = mpsc::channel(256);
    let read = async move {
        let mut buffer = vec![0; 64 * 1024];
        while let Ok(length @ 1..) = from.read(&mut buffer).await {
            if arrivals
                .send((Instant::now(), buffer[..length].to_vec()))
                .await
                .is_err()
            {
                break;
            }
        }
    };
    let write = async move {
        while let Some((arrived, mut chunk)) = queue.recv().await {
            let Ok(delay) = weather
                .wait_for(|now| !now.stalled)
                .await
                .map(|now| now.delay)
            else {
                break;
            };
            if !delay.is_zero() {
                tokio::time::sleep_until(arrived + delay).await;
            }
            rewrite(&mut chunk);
            if to.write_all(&chunk).await.is_err() {
                break;
            }
        }
    };
    tokio::join!(read, write);
}

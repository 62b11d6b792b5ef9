//! Reaching a node, one step at a time, so that an error can say which step failed.

use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use async_rs::traits::Reactor;
use async_rs::util::RuntimeParts;
use async_rs::{Runtime, Tokio};
use lapin::tcp::{OwnedIdentity, OwnedTLSConfig};
use lapin::uri::{AMQPScheme, AMQPUri, SASLMechanism};
use lapin::{AsyncTcpStream, ConnectionProperties};
use tokio::time::timeout;

use super::mail::Mailroom;
use super::session::{ACCESS_REFUSED, NOT_ALLOWED, locked, reply};
use super::wire::{Socket, Wire, WireReactor};
use crate::broker::Connection;
use crate::error::{Doing, Error, Kind, Result};

const DIAL_LIMIT: Duration = Duration::from_secs(4);
/// The broker waits three seconds before it refuses a login.
const LOGIN_LIMIT: Duration = Duration::from_secs(10);
/// Short, because a silent holder keeps its lease and its messages for three of these.
const HEARTBEAT_SECONDS: u16 = 10;

pub struct Endpoint {
    pub nodes: Vec<AMQPUri>,
    pub tls: OwnedTLSConfig,
}

pub struct Link {
    pub connection: lapin::Connection,
    pub mail: Mailroom,
    pub node: AMQPUri,
    /// The broker's major version; 0 if it gave none.
    pub major: u32,
}

impl Link {
    pub fn frame_max(&self) -> usize {
        match self.connection.configuration().frame_max() {
            0 => u32::MAX as usize,
            most => most as usize,
        }
    }
}

impl Endpoint {
    pub fn new(settings: &Connection) -> Result<Self> {
        let nodes = nodes(settings)?;
        let files = &settings.tls;
        let asked = files.enabled || files.ca_file.is_some() || files.cert_file.is_some();
        if asked && !settings.url.starts_with("amqps:") {
            return Err(
                Error::usage("TLS options were given, but amqp:// is not encrypted")
                    .hint("use amqps://"),
            );
        }
        let identity = match (&files.cert_file, &files.key_file) {
            (Some(certificate), key) => Some(OwnedIdentity::PKCS8 {
                pem: read_pem(certificate)?.into(),
                key: read_pem(key.as_ref().unwrap_or(certificate))?.into(),
            }),
            (None, Some(_)) => return Err(Error::usage("--key-file needs --cert-file")),
            (None, None) => None,
        };
        let cert_chain = files.ca_file.as_deref().map(read_pem).transpose()?;
        let tls = OwnedTLSConfig {
            identity,
            cert_chain,
        };
        Ok(Self { nodes, tls })
    }

    /// Connects to the first node that answers. `role` names the connection in the broker's UI.
    pub async fn connect(&self, role: &str) -> Result<Link> {
        let mut failures: Vec<Error> = Vec::new();
        for node in &self.nodes {
            match self.connect_to(node, role).await {
                // Every node would refuse the same login.
                Err(error) if error.kind != Kind::Denied => failures.push(error),
                outcome => return outcome,
            }
        }
        let causes: Vec<_> = failures.iter().map(|error| &*error.message).collect();
        let mut error = Error::failed(causes.join("; "));
        error.hint = failures.pop().and_then(|last| last.hint);
        Err(error)
    }

    async fn connect_to(&self, node: &AMQPUri, role: &str) -> Result<Link> {
        let (mail, major) = (Mailroom::default(), Arc::new(OnceLock::new()));
        let wire = Wire::new(self.dial(node).await?, mail.clone(), major.clone());
        let wire = Mutex::new(Some(wire));
        let kit = RuntimeParts::new(Tokio::current(), WireReactor(Tokio::current()));
        let login = lapin::Connection::connector(
            node.clone(),
            Runtime::new(kit),
            async move |_, _| {
                let wire = locked(&wire).take();
                let gone = || io::Error::from(io::ErrorKind::ConnectionAborted).into();
                wire.map(AsyncTcpStream::Plain).ok_or_else(gone)
            },
            ConnectionProperties::default().with_connection_name(format!("dlq {role}").into()),
        );
        let connection = timeout(LOGIN_LIMIT, login)
            .await
            .unwrap_or_else(|_| Err(io::Error::from(io::ErrorKind::TimedOut).into()))
            .map_err(|cause| login_error(node, &cause))?;
        Ok(Link {
            connection,
            mail,
            node: node.clone(),
            major: major.get().copied().unwrap_or_default(),
        })
    }

    async fn dial(&self, node: &AMQPUri) -> Result<Socket> {
        let (host, place) = (node.authority.host.as_str(), place(node));
        let addresses = soon(tokio::net::lookup_host((host, node.authority.port)))
            .await
            .doing(|| format!("DNS cannot resolve {host}"))
            .map_err(|error| error.hint("check the host name in the broker URL, and your VPN"))?;
        let mut outcome = Err(io::ErrorKind::AddrNotAvailable.into());
        for address in addresses {
            outcome = soon(Tokio::current().tcp_connect_addr(address)).await;
            if outcome.is_ok() {
                break;
            }
        }
        let socket = AsyncTcpStream::Plain(outcome.map_err(|cause| {
            match cause.kind() {
                io::ErrorKind::ConnectionRefused => {
                    Error::failed(format!("{place} refused the connection"))
                        .hint("check the port, and that RabbitMQ is running there")
                }
                _ => Error::failed(format!("cannot reach {place}: {cause}"))
                    .hint("check the address, the firewall and your VPN"),
            }
        })?);
        if node.scheme == AMQPScheme::AMQP {
            return Ok(socket);
        }
        soon(socket.into_tls(host, self.tls.as_ref()))
            .await
            .map_err(|cause| tls_error(&place, &cause.to_string()))
    }
}

async fn soon<T>(step: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    timeout(DIAL_LIMIT, step)
        .await
        .unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into()))
}

fn read_pem(path: &Path) -> Result<String> {
    let bytes = std::fs::read(path).doing(|| format!("cannot read {}", path.display()))?;
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    if !text.contains("-----BEGIN ") || text.contains("ENCRYPTED") {
        return Err(
            Error::usage(format!("{} is not an unencrypted PEM file", path.display()))
                .hint("convert it with `openssl x509`, `openssl pkey` or `openssl pkcs12 -nodes`"),
        );
    }
    Ok(text.into_owned())
}

/// One URI for each host of `amqp://a,b:5673/vhost`.
fn nodes(settings: &Connection) -> Result<Vec<AMQPUri>> {
    let invalid = |cause: String| {
        Error::usage(format!("{} is not a RabbitMQ URL: {cause}", settings.url))
            .hint("write it as amqp://USER@HOST:PORT/VHOST")
    };
    let (scheme, rest) =
        (settings.url.split_once("://")).ok_or_else(|| invalid("it has no ://".to_owned()))?;
    let (authority, tail) = rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len()));
    let (user, hosts) = authority.split_at(authority.rfind('@').map_or(0, |at| at + 1));
    let node = |host: &str| {
        let url = format!("{scheme}://{user}{}{tail}", host.trim());
        let mut node: AMQPUri = url.parse().map_err(invalid)?;
        // By the letter, a trailing slash names the empty virtual host, which nobody means.
        if node.vhost.is_empty() {
            node.vhost.push('/');
        }
        let login = &mut node.authority.userinfo;
        if let Some(user) = &settings.user {
            login.username.clone_from(user);
        }
        if let Some(password) = &settings.password {
            login.password = password.expose().to_owned();
        }
        if let Some(name) = &settings.sasl_mechanism {
            node.query.auth_mechanism = Some(name.parse().map_err(|_| {
                Error::usage(format!("RabbitMQ has no SASL mechanism {name}"))
                    .hint("use PLAIN, or EXTERNAL with a client certificate")
            })?);
        }
        node.query.heartbeat.get_or_insert(HEARTBEAT_SECONDS);
        Ok(node)
    };
    hosts.split(',').map(node).collect()
}

fn place(node: &AMQPUri) -> String {
    format!("{}:{}", node.authority.host, node.authority.port)
}

fn tls_error(place: &str, cause: &str) -> Error {
    let hint = if cause.contains("UnknownIssuer") || cause.contains("BadSignature") {
        "give the CA that signed the broker's certificate with --ca-file"
    } else if cause.contains("not valid for name") {
        "use a host name that the broker's certificate lists"
    } else if cause.contains("alert") {
        "the broker may want a client certificate that it trusts: --cert-file and --key-file"
    } else {
        "check that this is the broker's TLS port, and the files given for TLS"
    };
    Error::failed(format!("TLS with {place} failed: {cause}")).hint(hint)
}

fn login_error(node: &AMQPUri, cause: &lapin::Error) -> Error {
    let place = place(node);
    let user = match node.query.auth_mechanism {
        Some(SASLMechanism::External) => "the client certificate's user",
        _ => &node.authority.userinfo.username,
    };
    match reply(cause) {
        Some((ACCESS_REFUSED, _)) => Error::denied(format!(
            "authentication failed for {user} at {place}"
        ))
        .hint(
            "check the user name and password; guest can only log in from the broker's own machine",
        ),
        Some((NOT_ALLOWED, text)) => Error::denied(format!(
            "{user} has no permission to open the virtual host {} at {place}: {text}",
            node.vhost
        ))
        .hint("check the virtual host at the end of the broker URL, and the user's permissions"),
        // TLS 1.3 refuses a client certificate only after the handshake, at times without a word.
        None if node.scheme == AMQPScheme::AMQPS && cause.is_io_error() => tls_error(
            &place,
            &cause.to_string(),
        )
        .hint(
            "the broker may want a client certificate that it trusts: --cert-file and --key-file",
        ),
        _ => Error::failed(format!("no AMQP login at {place}: {cause}"))
            .hint("check the port (usually 5672, or 5671 with amqps://) and the SASL mechanism"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_listed_node_gets_the_login_and_the_virtual_host() {
        let parse = |url: &str| {
            let url = url.to_owned();
            nodes(&Connection {
                url,
                ..Connection::default()
            })
            .unwrap()
        };
        let listed = parse("amqps://oncall@a,[::1]:5999/pay%2Fments");
        let places: Vec<_> = listed.iter().map(place).collect();
        assert_eq!(places, ["a:5671", "::1:5999"]);
        assert_eq!(listed[1].authority.userinfo.username, "oncall");
        assert_eq!(listed[1].vhost, "pay/ments");
        for url in ["amqp://a", "amqp://a/", "amqp://a/%2f"] {
            assert_eq!(parse(url)[0].vhost, "/");
        }
    }
}

//! A proxy in front of the SQS server that plays the faults of AWS which no emulator shows.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

#[derive(Clone)]
pub struct Call {
    pub action: String,
    pub body: Value,
    /// The `Authorization` header, which names the access key and the region.
    pub signature: String,
    upstream: String,
}

#[derive(Clone)]
pub struct Reply {
    /// Zero cuts the connection instead.
    pub status: u16,
    pub body: Value,
    /// How far ahead of this machine's the server's clock claims to be.
    pub clock: SignedDuration,
}

impl Reply {
    pub fn ok(body: Value) -> Self {
        Self {
            status: 200,
            body,
            clock: SignedDuration::ZERO,
        }
    }

    pub fn error(status: u16, code: &str) -> Self {
        let body = json!({"__type": format!("com.amazonaws.sqs#{code}"), "message": "injected"});
        Self {
            status,
            ..Self::ok(body)
        }
    }

    pub fn lost() -> Self {
        Self::error(0, "")
    }

    pub fn messages(&mut self) -> impl Iterator<Item = &mut Value> {
        let messages = self.body.get_mut("Messages").and_then(Value::as_array_mut);
        messages.into_iter().flatten()
    }
}

impl Call {
    pub fn is(&self, action: &str) -> bool {
        self.action.starts_with(action)
    }

    pub fn is_on(&self, queue: &str) -> bool {
        let url = self.body["QueueUrl"].as_str().unwrap_or_default();
        url.rsplit('/').next() == Some(queue)
    }

    /// A batch call of this action that is more than a test of the permission.
    pub fn does(&self, action: &str) -> bool {
        let real = |entry: &Value| entry["ReceiptHandle"] != "dlq-permission-check";
        self.is(action) && self.entries().iter().any(real)
    }

    pub fn entries(&self) -> &[Value] {
        self.body["Entries"].as_array().map_or(&[], Vec::as_slice)
    }

    pub fn forward(&self) -> Reply {
        let body = self.body.to_string();
        let mut server = TcpStream::connect(&self.upstream).expect("the SQS server is up");
        let request = format!(
            "POST / HTTP/1.1\r\nHost: {}\r\nX-Amz-Target: AmazonSQS.{}\r\nConnection: close\r\n\
             Content-Type: application/x-amz-json-1.0\r\nContent-Length: {}\r\n\r\n{body}",
            self.upstream,
            self.action,
            body.len()
        );
        server.write_all(request.as_bytes()).unwrap();
        let (head, body) = read_message(&mut BufReader::new(server)).unwrap();
        Reply {
            status: head[0].split(' ').nth(1).unwrap().parse().unwrap(),
            ..Reply::ok(body)
        }
    }

    /// Forwards a batch without the entries that `fails` picks, and lists those as failed.
    pub fn forward_failing(&self, sender_fault: bool, fails: impl Fn(&Value) -> bool) -> Reply {
        let (failed, passed): (Vec<_>, Vec<_>) = self.entries().iter().partition(|e| fails(e));
        let mut rest = self.clone();
        rest.body["Entries"] = json!(passed);
        let mut reply = if passed.is_empty() {
            Reply::ok(json!({"Successful": []}))
        } else {
            rest.forward()
        };
        let mut all = reply.body["Failed"].as_array().cloned().unwrap_or_default();
        all.extend(failed.iter().map(
            |entry| json!({"Id": entry["Id"], "SenderFault": sender_fault, "Code": "Injected"}),
        ));
        reply.body["Failed"] = all.into();
        reply
    }

    /// Answers a batch as done, and does nothing.
    pub fn pretend(&self) -> Reply {
        let done = self
            .entries()
            .iter()
            .map(|entry| json!({"Id": entry["Id"]}));
        Reply::ok(json!({"Successful": done.collect::<Vec<_>>(), "Failed": []}))
    }
}

pub struct FaultProxy {
    address: String,
    calls: Arc<Mutex<Vec<Call>>>,
    stopped: Arc<AtomicBool>,
}

impl FaultProxy {
    pub fn start(endpoint: &str, fault: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self {
            address: listener.local_addr().unwrap().to_string(),
            calls: Arc::default(),
            stopped: Arc::default(),
        };
        let upstream = endpoint.trim_start_matches("http://").trim_end_matches('/');
        let (upstream, calls, stopped) = (
            upstream.to_owned(),
            proxy.calls.clone(),
            proxy.stopped.clone(),
        );
        let answer = Arc::new(move |head: &[String], body| {
            let call = Call {
                action: header(head, "x-amz-target").replace("AmazonSQS.", ""),
                body,
                signature: header(head, "authorization").to_owned(),
                upstream: upstream.clone(),
            };
            calls.lock().unwrap().push(call.clone());
            fault(&call)
        });
        thread::spawn(move || {
            let clients = listener.incoming().flatten();
            for client in clients.take_while(|_| !stopped.load(Ordering::SeqCst)) {
                let answer = answer.clone();
                thread::spawn(move || serve(client, &*answer));
            }
        });
        proxy
    }

    pub fn endpoint(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn calls(&self, wanted: impl Fn(&Call) -> bool) -> Vec<Call> {
        let calls = self.calls.lock().unwrap();
        calls.iter().filter(|call| wanted(call)).cloned().collect()
    }
}

impl Drop for FaultProxy {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(&self.address);
    }
}

fn serve(client: TcpStream, answer: &dyn Fn(&[String], Value) -> Reply) -> io::Result<()> {
    let mut client = BufReader::new(client);
    loop {
        let (head, body) = read_message(&mut client)?;
        let reply = answer(&head, body);
        if reply.status == 0 {
            return Ok(());
        }
        let body = reply.body.to_string();
        let date = (Timestamp::now() + reply.clock).strftime("%a, %d %b %Y %H:%M:%S GMT");
        let response = format!(
            "HTTP/1.1 {} Reply\r\nDate: {date}\r\nContent-Type: application/x-amz-json-1.0\r\n\
             Content-Length: {}\r\n\r\n{body}",
            reply.status,
            body.len()
        );
        client.get_mut().write_all(response.as_bytes())?;
    }
}

fn read_message(from: &mut BufReader<TcpStream>) -> io::Result<(Vec<String>, Value)> {
    let lines = from.by_ref().lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    if head.is_empty() {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let mut body = vec![0; header(&head, "content-length").parse().unwrap_or(0)];
    from.read_exact(&mut body)?;
    Ok((head, serde_json::from_slice(&body).unwrap_or(json!({}))))
}

fn header<'a>(head: &'a [String], name: &str) -> &'a str {
    let mut fields = head.iter().filter_map(|line| line.split_once(':'));
    let field = fields.find(|(key, _)| key.eq_ignore_ascii_case(name));
    field.map_or("", |(_, value)| value.trim())
}

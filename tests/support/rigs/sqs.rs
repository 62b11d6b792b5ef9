//! An SQS server through the AWS SDK.

use aws_sdk_sqs::Client;
use aws_sdk_sqs::config::{BehaviorVersion, Credentials, Region};
use aws_sdk_sqs::types::{
    ChangeMessageVisibilityBatchRequestEntry, DeleteMessageBatchRequestEntry, Message,
    MessageAttributeValue, MessageSystemAttributeName, QueueAttributeName,
    SendMessageBatchRequestEntry,
};
use serde_json::json;

use super::{APP_BYTES, Kind, MOMENT, Rig, Worker};
use crate::support::{Brokers, Letter, Sandbox, Seen, Verdict, block_on, unique};

/// Queues are given by name.
#[derive(Clone)]
pub struct Sqs {
    pub client: Client,
    pub endpoint: String,
}

impl Sqs {
    pub fn open(endpoint: &str) -> Self {
        let config = aws_sdk_sqs::Config::builder()
            .behavior_version(BehaviorVersion::latest())
            .region(Region::new("us-east-1"))
            .credentials_provider(Credentials::new("test", "test-only", None, None, "tests"))
            .endpoint_url(endpoint);
        Self {
            client: Client::from_conf(config.build()),
            endpoint: endpoint.into(),
        }
    }

    pub fn url(&self, queue: &str) -> String {
        format!("{}/000000000000/{queue}", self.endpoint)
    }

    pub fn arn(&self, queue: &str) -> String {
        format!("arn:aws:sqs:us-east-1:000000000000:{queue}")
    }

    /// A name that ends in `.fifo` makes a FIFO queue.
    pub fn create(&self, queue: &str, attributes: &[(&str, &str)]) {
        let fifo = queue.ends_with(".fifo").then_some(&("FifoQueue", "true"));
        let mut request = self.client.create_queue().queue_name(queue);
        for (name, value) in attributes.iter().chain(fifo) {
            request = request.attributes((*name).into(), *value);
        }
        block_on(request.send()).unwrap();
    }

    pub fn attribute(&self, queue: &str, name: &str) -> String {
        let name = QueueAttributeName::from(name);
        let request = self
            .client
            .get_queue_attributes()
            .queue_url(self.url(queue));
        let answer = block_on(request.attribute_names(name.clone()).send()).unwrap();
        answer.attributes.unwrap()[&name].clone()
    }

    pub fn send(&self, queue: &str, entries: &[SendMessageBatchRequestEntry]) {
        for batch in entries.chunks(10) {
            let request = self.client.send_message_batch().queue_url(self.url(queue));
            let answer = block_on(request.set_entries(Some(batch.into())).send()).unwrap();
            assert_eq!(answer.failed, []);
        }
    }

    /// Up to ten, without waiting, hidden for five minutes.
    pub fn receive(&self, queue: &str) -> Vec<Message> {
        let request = self
            .client
            .receive_message()
            .queue_url(self.url(queue))
            .max_number_of_messages(10)
            .visibility_timeout(300)
            .message_attribute_names("All")
            .message_system_attribute_names(MessageSystemAttributeName::All);
        block_on(request.send())
            .unwrap()
            .messages
            .unwrap_or_default()
    }

    pub fn delete(&self, queue: &str, messages: &[Message]) {
        let entry = |id, receipt| {
            let entry = DeleteMessageBatchRequestEntry::builder().id(id);
            entry.receipt_handle(receipt).build().unwrap()
        };
        if let entries @ Some(_) = batch_of(messages, entry) {
            let request = self.client.delete_message_batch().set_entries(entries);
            let answer = block_on(request.queue_url(self.url(queue)).send());
            assert_eq!(answer.unwrap().failed, []);
        }
    }

    pub fn release(&self, queue: &str, messages: &[Message]) {
        let entry = |id, receipt| {
            let entry = ChangeMessageVisibilityBatchRequestEntry::builder().id(id);
            let entry = entry.visibility_timeout(0).receipt_handle(receipt);
            entry.build().unwrap()
        };
        if let entries @ Some(_) = batch_of(messages, entry) {
            let request = self.client.change_message_visibility_batch();
            let request = request.set_entries(entries).queue_url(self.url(queue));
            assert_eq!(block_on(request.send()).unwrap().failed, []);
        }
    }

    /// Takes the messages that are visible.
    pub fn drain(&self, queue: &str) -> Vec<Message> {
        let mut taken = Vec::new();
        loop {
            let batch = self.receive(queue);
            if batch.is_empty() {
                return taken;
            }
            self.delete(queue, &batch);
            taken.extend(batch);
        }
    }
}

/// An entry for each message, from an ID and its receipt. SQS refuses a batch of none.
fn batch_of<E>(messages: &[Message], entry: impl Fn(String, String) -> E) -> Option<Vec<E>> {
    let receipts = messages
        .iter()
        .map(|one| one.receipt_handle.clone().unwrap());
    let entries = (0..)
        .zip(receipts)
        .map(|(n, receipt)| entry(format!("{n}"), receipt));
    (!messages.is_empty()).then(|| entries.collect())
}

pub struct SqsRig {
    pub sqs: Sqs,
    source: String,
    dlq: String,
}

impl SqsRig {
    pub fn standard() -> Self {
        Self::on(&Brokers::shared(), "")
    }

    pub fn fifo() -> Self {
        Self::on(&Brokers::shared(), ".fifo")
    }

    /// `suffix` is `.fifo` or empty. A message dies after one receive.
    pub fn on(brokers: &Brokers, suffix: &str) -> Self {
        let (sqs, stem) = (Sqs::open(brokers.get("SQS_ENDPOINT")), unique("orders"));
        let (source, dlq) = (format!("{stem}{suffix}"), format!("{stem}-dlq{suffix}"));
        sqs.create(&dlq, &[]);
        let redrive = json!({"deadLetterTargetArn": sqs.arn(&dlq), "maxReceiveCount": 1});
        sqs.create(
            &source,
            &[
                ("RedrivePolicy", &redrive.to_string()),
                ("VisibilityTimeout", "1"),
            ],
        );
        Self { sqs, source, dlq }
    }
}

impl Rig for SqsRig {
    fn kind(&self) -> Kind {
        Kind::Sqs
    }

    fn source(&self) -> &str {
        &self.source
    }

    fn dlq(&self) -> &str {
        &self.dlq
    }

    fn address(&self) -> String {
        self.sqs.endpoint.trim_start_matches("http://").into()
    }

    fn connect(&self, sandbox: Sandbox) -> Sandbox {
        sandbox
            .env("DLQ_BROKER", "sqs://")
            .env("AWS_ENDPOINT_URL", &self.sqs.endpoint)
    }

    fn exists(&self, queue: &str) -> bool {
        block_on(self.sqs.client.get_queue_url().queue_name(queue).send()).is_ok()
    }

    fn publish(&self, queue: &str, letters: &[Letter]) {
        let typed = |data_type| MessageAttributeValue::builder().data_type(data_type);
        let fifo = queue.ends_with(".fifo");
        let entry = |(n, letter): (usize, &Letter)| {
            SendMessageBatchRequestEntry::builder()
                .id(n.to_string())
                .message_body(str::from_utf8(&letter.body).unwrap())
                .message_attributes(
                    "app-text",
                    typed("String").string_value("kept").build().unwrap(),
                )
                .message_attributes(
                    "app-number",
                    typed("Number.cents").string_value("42").build().unwrap(),
                )
                .message_attributes(
                    "app-bytes",
                    typed("Binary")
                        .binary_value(APP_BYTES.to_vec().into())
                        .build()
                        .unwrap(),
                )
                .set_message_group_id(fifo.then(|| letter.key.clone()))
                .set_message_deduplication_id(fifo.then(|| unique("sent")))
                .build()
                .unwrap()
        };
        self.sqs.send(
            queue,
            &letters.iter().enumerate().map(entry).collect::<Vec<_>>(),
        );
    }

    fn depth(&self, queue: &str) -> usize {
        self.sqs
            .attribute(queue, "ApproximateNumberOfMessages")
            .parse()
            .unwrap()
    }

    fn hidden(&self, queue: &str) -> usize {
        self.sqs
            .attribute(queue, "ApproximateNumberOfMessagesNotVisible")
            .parse()
            .unwrap()
    }

    fn drain(&self, queue: &str) -> Vec<Seen> {
        self.sqs.drain(queue).iter().map(seen).collect()
    }

    fn worker(&self, _prefetch: u16) -> Box<dyn Worker> {
        Box::new(SqsWorker {
            sqs: self.sqs.clone(),
            source: self.source.clone(),
        })
    }
}

impl Drop for SqsRig {
    fn drop(&mut self) {
        for queue in [&self.source, &self.dlq] {
            let _ = block_on(
                self.sqs
                    .client
                    .delete_queue()
                    .queue_url(self.sqs.url(queue))
                    .send(),
            );
        }
    }
}

struct SqsWorker {
    sqs: Sqs,
    source: String,
}

impl Worker for SqsWorker {
    fn work(&mut self, handle: &mut dyn FnMut(&Seen) -> Verdict) {
        let batch = self.sqs.receive(&self.source);
        if batch.is_empty() {
            std::thread::sleep(MOMENT * 2);
        }
        let (accepted, failed): (Vec<_>, Vec<_>) = batch
            .into_iter()
            .partition(|message| handle(&seen(message)) == Verdict::Accept);
        self.sqs.delete(&self.source, &accepted);
        // The server dead-letters these at the next receive.
        self.sqs.release(&self.source, &failed);
    }
}

pub fn seen(message: &Message) -> Seen {
    let shown = |value: &MessageAttributeValue| match (value.data_type(), value.string_value()) {
        ("String", Some(text)) => text.into(),
        (data_type, text) => format!("{data_type} {text:?} {:?}", value.binary_value()),
    };
    let attributes = message.message_attributes.iter().flatten();
    let group = message
        .attributes()
        .and_then(|all| all.get(&MessageSystemAttributeName::MessageGroupId));
    Seen {
        message_id: message.message_id.clone(),
        key: group.cloned(),
        headers: attributes
            .map(|(name, value)| (name.clone(), shown(value)))
            .collect(),
        body: message.body().unwrap_or_default().into(),
    }
}

//! SQS redrive, and the AWS services that write to a queue when they give up.

use super::facts::{Facts, Field::*, Lookup};
use super::json::{self, Object};
use super::{BODY, BodyDialect, HEADERS, HeaderDialect};
use crate::message::{Fields, Message, Value};

pub fn read_redrive(message: &Message, facts: &mut Facts) {
    if let Some(arn) = message.properties.text("DeadLetterQueueSourceArn") {
        facts.begin("sqs-redrive");
        facts.set_from(Source, arn.rsplit(':').next());
        facts.set(BrokerReason, "max_receives");
    }
}

/// Lambda and SNS use the same attributes. Lambda's code is an HTTP status, often 200.
pub static FAILED_DELIVERY: HeaderDialect = HeaderDialect {
    signs: &["ErrorMessage"],
    needs: &["RequestID", "ErrorCode"],
    read: |evidence, facts| {
        let code = evidence.headers.lookup("ErrorCode");
        let code = code.filter(|code| code.parse::<i64>().is_err());
        facts.begin(if code.is_some() {
            "sns-subscription-dlq"
        } else {
            "lambda-async-dlq"
        });
        facts.set_from(Code, code);
        facts.came_another_way = true;
    },
    fields: &[("ErrorMessage", Error)],
    strip: &["RequestID", "ErrorCode", "ErrorMessage"],
    ..HEADERS
};

pub static EVENTBRIDGE: HeaderDialect = HeaderDialect {
    name: "eventbridge",
    signs: &["RULE_ARN", "TARGET_ARN"],
    needs: &["ERROR_CODE"],
    read: |evidence, facts| {
        let arn = evidence.headers.text("TARGET_ARN").unwrap_or_default();
        if arn.split(':').nth(2) == Some("sqs") {
            facts.set_from(Source, arn.rsplit(':').next());
        }
        facts.came_another_way = true;
    },
    fields: &[
        ("ERROR_CODE", Code),
        ("ERROR_MESSAGE", Error),
        ("RETRY_ATTEMPTS", Retries),
    ],
    strip: &[
        "ERROR_CODE",
        "ERROR_MESSAGE",
        "RULE_ARN",
        "TARGET_ARN",
        "RETRY_ATTEMPTS",
        "EXHAUSTED_RETRY_CONDITION",
    ],
    ..HEADERS
};

pub static EVENTBRIDGE_EVENT: BodyDialect = BodyDialect {
    name: "eventbridge",
    signs: &["detail-type", "id", "detail"],
    fields: &[("id", Id), ("detail-type", EventType), ("time", SentAt)],
    ..BODY
};

/// The pointer and its attribute are replayed as they are.
pub static S3_POINTER: HeaderDialect = HeaderDialect {
    name: "sqs-s3-pointer",
    signs: &["ExtendedPayloadSize", "SQSLargePayloadSize"],
    ..HEADERS
};

pub static LAMBDA_DESTINATION: BodyDialect = BodyDialect {
    name: "lambda-destination",
    signs: &["requestContext", "timestamp"],
    confirm: |body| body.child("requestContext").has("functionArn"),
    read: |body, _, facts| {
        let (request, response) = (body.child("requestContext"), body.child("responsePayload"));
        facts.map(
            &response,
            &[("errorType", Exception), ("errorMessage", Error)],
        );
        facts.map(
            &request,
            &[
                ("condition", BrokerReason),
                ("approximateInvokeCount", Attempts),
            ],
        );
        facts.map(
            &body.child("responseContext"),
            &[("executedVersion", ConsumerVersion)],
        );
        let arn = request.text("functionArn").unwrap_or_default();
        facts.set_from(Consumer, arn.split(':').nth(6));
        if let (Some(history), Some(frames)) = (&mut facts.history, response.raw("stackTrace")) {
            let frames = json::items(frames).into_iter().filter_map(json::scalar);
            history.stack_trace = Some(frames.map(|f| format!("{}\n", f.trim_end())).collect());
        }
        facts.came_another_way = true;
    },
    fields: &[("timestamp", FailedAt)],
    undo: |body, undone| {
        let event = body.raw("requestPayload").filter(|json| *json != "null");
        let event = event.ok_or("Lambda recorded only a position in a stream, not the event")?;
        json::replace_body(&mut undone.message, event);
        Ok(())
    },
};

/// Replayed with the envelope on.
pub static SNS_ENVELOPE: BodyDialect = BodyDialect {
    name: "sns-envelope",
    signs: &["TopicArn", "Type", "Message"],
    read: |body, evidence, facts| {
        let attribute = |(name, json): (&str, &str)| {
            let text = Object::parse(json)?.text("Value")?;
            Some((name.to_owned(), Value::text(text)))
        };
        let attributes: Fields = body
            .child("MessageAttributes")
            .members()
            .filter_map(attribute)
            .collect();
        let message = body.text("Message").unwrap_or_default();
        // Whatever the topic's publisher says, this copy failed in the queue that redrove it.
        let arn = evidence.message.properties.text("DeadLetterQueueSourceArn");
        facts.set_from(Source, arn.and_then(|arn| arn.rsplit(':').next()));
        evidence.read_inner(&attributes, message.as_bytes(), facts);
    },
    fields: &[("MessageId", Id), ("Timestamp", SentAt)],
    ..BODY
};

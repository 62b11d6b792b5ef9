"""boto3_move.py FROM TO: the usual receive, send and delete loop, ten at a time."""

import sys

import boto3

sqs = boto3.client("sqs")
source, target = (
    sqs.get_queue_url(QueueName=name)["QueueUrl"] for name in sys.argv[1:]
)
order = ["MessageGroupId", "MessageDeduplicationId"] if ".fifo" in source else []
while batch := sqs.receive_message(
    QueueUrl=source,
    MaxNumberOfMessages=10,
    MessageAttributeNames=["All"],
    AttributeNames=order,
).get("Messages"):
    copies = [
        {
            "Id": message["MessageId"],
            "MessageBody": message["Body"],
            "MessageAttributes": message["MessageAttributes"],
            **{name: message["Attributes"][name] for name in order},
        }
        for message in batch
    ]
    sqs.send_message_batch(QueueUrl=target, Entries=copies)
    receipts = [
        {"Id": message["MessageId"], "ReceiptHandle": message["ReceiptHandle"]}
        for message in batch
    ]
    sqs.delete_message_batch(QueueUrl=source, Entries=receipts)

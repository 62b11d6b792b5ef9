"""pika_move.py URL FROM TO: the usual get, publish and ack script, with confirms."""

import sys

import pika

url, source, target = sys.argv[1:]
with pika.BlockingConnection(pika.URLParameters(url)) as connection:
    channel = connection.channel()
    channel.confirm_delivery()
    while (delivery := channel.basic_get(source))[0]:
        method, properties, body = delivery
        channel.basic_publish("", target, body, properties)
        channel.basic_ack(method.delivery_tag)

import os

import dramatiq
from dramatiq.brokers.rabbitmq import RabbitmqBroker
from dramatiq.middleware import CurrentMessage
from work import handle

broker = RabbitmqBroker(url=os.environ["DLQ_TEST_RABBITMQ_URL"], confirm_delivery=True)
broker.add_middleware(CurrentMessage())
dramatiq.set_broker(broker)


@dramatiq.actor(
    queue_name=os.environ["QUEUE"], max_retries=1, min_backoff=10, max_backoff=20
)
def reserve(n):
    handle(n, CurrentMessage.get_current_message().options.get("retries", 0))


if __name__ == "__main__":
    for n in range(12):
        reserve.send(n)

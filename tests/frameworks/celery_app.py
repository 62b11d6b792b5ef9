import os

from celery import Celery
from celery.exceptions import Reject
from kombu import Exchange, Queue
from work import handle

NAME = os.environ["QUEUE"]
ROUTE = {"x-dead-letter-exchange": "", "x-dead-letter-routing-key": f"{NAME}.dead"}

app = Celery(broker=os.environ["DLQ_TEST_RABBITMQ_URL"])
app.conf.update(
    task_queues=[Queue(NAME, Exchange(NAME), NAME, queue_arguments=ROUTE)],
    task_default_queue=NAME,
    task_acks_late=True,
    worker_enable_remote_control=False,
)


def run(task, n):
    try:
        handle(n, task.request.retries)
    except (ValueError, TimeoutError) as error:
        if task.request.retries == 0:
            raise task.retry(countdown=0) from error
        raise Reject(error, requeue=False) from error


reserve = app.task(name="reserve", bind=True)(run)
refund = app.task(name="refund", bind=True)(run)

if __name__ == "__main__":
    with app.connection() as connection:
        Queue(f"{NAME}.dead")(connection).queue_declare()
    for n in range(12):
        (refund if n % 2 else reserve).delay(n)

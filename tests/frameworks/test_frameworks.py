"""Real frameworks write twelve dead letters of two causes. One cause is fixed and
replayed, and the same framework consumes it. Run by scripts/test-frameworks."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
import unittest
import uuid
from pathlib import Path

HERE = Path(__file__).resolve().parent
PATIENCE = 180
JAVA = ["java", "-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp"]


class Frameworks(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.name = f"framework-{uuid.uuid4().hex[:8]}"
        inherited = ("PATH", "JAVA_HOME", "DLQ_TEST_")
        self.env = {k: v for k, v in os.environ.items() if k.startswith(inherited)}
        self.env |= {
            "HOME": folder.name,
            "QUEUE": self.name,
            "PYTHONPATH": str(HERE),
            "PYTHONDONTWRITEBYTECODE": "1",
        }

    def call(self, *command):
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.env,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def start(self, *command, output="log"):
        with (self.folder / output).open("a") as file:
            process = subprocess.Popen(
                command, cwd=self.folder, env=self.env, stdout=file, stderr=file
            )
        self.addCleanup(self.stop, process)
        return process

    def stop(self, process):
        process.terminate()
        process.wait(PATIENCE)

    def text(self, name):
        path = self.folder / name
        return path.read_text() if path.exists() else ""

    def wait_until(self, done):
        deadline = time.monotonic() + PATIENCE
        while not done():
            logs = self.text("log")[-3000:] + self.text("handled")[-3000:]
            self.assertLess(time.monotonic(), deadline, logs)
            time.sleep(1)

    def dlq(self, *words):
        binary = os.environ["DLQ_TEST_BINARY"]
        return json.loads(self.call(binary, *words, "--format", "json"))

    def causes(self, queue, *flags):
        self.wait_until(lambda: self.dlq("group", queue)["total"] == 12)
        groups = self.dlq("group", queue, *flags)["groups"]
        self.assertEqual([group["count"] for group in groups], [6, 6], groups)
        return groups

    def group_of(self, queue, fixable, other):
        groups = {group["reason"]: group for group in self.causes(queue)}
        self.assertEqual(set(groups), {fixable, other})
        self.assertEqual({group["source"] for group in groups.values()}, {self.name})
        return groups[fixable]["group"]

    def replay(self, queue, *selection):
        (self.folder / "fixed").touch()
        report = self.dlq("replay", queue, *selection, "--watch", "2s", "--yes")
        self.assertEqual((report["sent"], report["resolved"]), (6, 6), report)

        def handled():
            return sorted(map(int, re.findall(r"handled (\d+)", self.text("handled"))))

        self.wait_until(lambda: len(handled()) >= 6)
        self.assertEqual(handled(), [0, 2, 4, 6, 8, 10])
        self.assertEqual(self.dlq("group", queue)["total"], 6)

    def seed_kafka(self, libs, records):
        self.env["DLQ_BROKER"] = "kafka://" + self.env["DLQ_TEST_KAFKA"]
        java = [*JAVA, os.environ[libs] + "/*"]
        self.call(*java, HERE / "Seed.java", self.name, *records)
        return java, f"{self.name}-dlt"

    def seed_rabbitmq(self, app):
        self.env["DLQ_BROKER"] = self.env["DLQ_TEST_RABBITMQ_URL"]
        self.env["DLQ_MANAGEMENT"] = self.env["DLQ_TEST_RABBITMQ_MANAGEMENT"]
        self.call(sys.executable, HERE / f"{app}.py")

    def test_spring_kafka(self):
        java, queue = self.seed_kafka("SPRING_LIBS", map(str, range(12)))
        self.start(*java, HERE / "SpringListener.java", self.name, output="handled")
        causes = ("SocketTimeoutException", "IllegalArgumentException")
        self.replay(queue, "--group", self.group_of(queue, *causes))

    def test_kafka_connect(self):
        records = [f"page={n}" if n % 2 else f'"handled {n}"' for n in range(12)]
        java, queue = self.seed_kafka("CONNECT_LIBS", records)
        (self.folder / "sink.properties").write_text(f"""
            name={self.name}
            connector.class=org.apache.kafka.connect.file.FileStreamSinkConnector
            topics={self.name}
            file=handled
            errors.tolerance=all
            errors.deadletterqueue.topic.name={queue}
            errors.deadletterqueue.context.headers.enable=true
        """)

        def connect(wants_schemas):
            (self.folder / "worker.properties").write_text(f"""
                bootstrap.servers={self.env["DLQ_TEST_KAFKA"]}
                listeners=http://127.0.0.1:0
                plugin.discovery=service_load
                key.converter=org.apache.kafka.connect.storage.StringConverter
                value.converter=org.apache.kafka.connect.json.JsonConverter
                value.converter.schemas.enable={wants_schemas}
                offset.storage.file.filename=offsets
                offset.flush.interval.ms=500
            """)
            main = "org.apache.kafka.connect.cli.ConnectStandalone"
            return self.start(*java, main, "worker.properties", "sink.properties")

        broken = connect("true")
        group = self.group_of(queue, "DataException", "JsonParseException")
        self.stop(broken)
        connect("false")
        plan = [os.environ["DLQ_TEST_BINARY"], "dry-run", queue, "--group", group]
        quiet = {"cwd": self.folder, "env": self.env, "capture_output": True}
        self.wait_until(
            lambda: not subprocess.run(plan, check=False, **quiet).returncode
        )
        self.replay(queue, "--group", group)

    def test_celery(self):
        self.seed_rabbitmq("celery_app")
        alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
        worker = ["-A", "celery_app", "worker", "--pool=solo", *alone]
        self.start(sys.executable, "-m", "celery", *worker)
        queue = f"{self.name}.dead"
        # Celery records no exception, so only the task's name tells the causes apart.
        self.causes(queue, "--by", "event_type")
        self.replay(queue, "--event-type", "reserve")

    def test_dramatiq(self):
        self.seed_rabbitmq("dramatiq_app")
        self.start(sys.executable, "-m", "dramatiq", "dramatiq_app", "-p1", "-t1")
        queue = f"{self.name}.XQ"
        self.replay(
            queue, "--group", self.group_of(queue, "TimeoutError", "ValueError")
        )


if __name__ == "__main__":
    unittest.main()

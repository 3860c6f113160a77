"""EventStreams on loopback: two topics, ids that are timestamps, cuts, refusals and silence."""

import json
import time
from datetime import datetime
from urllib.parse import parse_qs, urlsplit

from tests.support.dumps import write
from tests.support.servers import LoopbackServer

TOPICS = ("eqiad.mediawiki.page_change.v1", "codfw.mediawiki.page_change.v1")


def jsonl(path, messages):
    return write(path, "".join(f"{json.dumps(message)}\n" for message in messages))


def intake_ms(message):
    return int(datetime.fromisoformat(message["meta"]["dt"]).timestamp() * 1000)


class MockEventStream(LoopbackServer):
    def __init__(self):
        self.log = []
        self.faults = []
        """For the next connections: a status, "half a frame", or how many events before a cut."""
        self.requests = []

    def publish(self, *messages, topic=0):
        self.log += [(TOPICS[topic], message) for message in messages]

    def cut(self):
        self.log.append((None, len(self.requests)))

    def answer(self, exchange):
        self.requests.append(exchange.headers)
        number, fault = len(self.requests), self.faults.pop(0) if self.faults else None
        if fault in (403, 429, 503):
            return exchange.reply(fault, headers={"Retry-After": 1})
        exchange.begin(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})

        def send(data):
            exchange.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

        send(b":ok\n\n")
        (since,) = parse_qs(urlsplit(exchange.path).query)["since"]
        asked = json.loads(exchange.headers.get("Last-Event-ID", "[]"))
        starts = {a["topic"]: a["timestamp"] for a in asked} or dict.fromkeys(TOPICS, int(since))
        positions = {topic: {"offset": -1} for topic in TOPICS}
        read = sent = 0
        while sent != fault and not self.stopping.is_set():
            if read == len(self.log):
                time.sleep(0.02)
                continue
            topic, message = self.log[read]
            read += 1
            if topic is None and message == number:
                break
            if topic is None or intake_ms(message) < starts[topic]:
                continue
            positions[topic] = {"timestamp": intake_ms(message) + 1}
            ids = [{"topic": name, "partition": 0, **at} for name, at in positions.items()]
            data = json.dumps(message, ensure_ascii=False)
            frame = f"event: message\nid: {json.dumps(ids)}\ndata: {data}\n\n".encode()
            split = frame.find("å".encode()) + 1 or len(frame) - 100
            send(frame[:split])
            if fault == "half a frame":
                break
            send(frame[split:])
            sent += 1
        return exchange.wfile.write(b"0\r\n\r\n")

"""onnxruntime behind a Python server, tuned: no framework, orjson, and one numpy call for a whole batch.

It gives the reply that ffdl-learner does, and checks less. $MODEL is the file. With $BATCH over 1, requests that have
come by the loop's next turn share a run.
"""
import asyncio
import gc
import os

import numpy
import onnxruntime
import orjson

BATCH = int(os.environ.get("BATCH", 1))
SCALE = numpy.float32(1 / 255)
waiting = []


def open_session(model):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def as_input(pixels):
    return numpy.frombuffer(pixels, numpy.uint8).reshape(-1, 1, 28, 28) * SCALE


def replies(images):
    (scores,) = session.run(["output"], {"images": as_input(b"".join(images))})
    terms = numpy.exp(scores - scores.max(1, keepdims=True))
    terms /= terms.sum(1, keepdims=True)
    return [orjson.dumps({"model_name": "model", "model_version": "1", "id": "", "outputs": [
        {"name": "class", "datatype": "INT64", "shape": [1], "data": [best]},
        {"name": "probability", "datatype": "FP32", "shape": [1], "data": [chances[best]]},
        {"name": "probabilities", "datatype": "FP32", "shape": [1, 10], "data": chances},
        {"name": "outputs", "datatype": "FP32", "shape": [1, 10], "data": raw}]})
        for best, chances, raw in zip(scores.argmax(1).tolist(), terms.tolist(), scores.tolist())]


def run_waiting():
    while waiting:
        futures, images = zip(*waiting[:BATCH])
        del waiting[:BATCH]
        for future, reply in zip(futures, replies(images)):
            if not future.cancelled():
                future.set_result(reply)


async def answer(body):
    image = bytes(orjson.loads(body)["inputs"][0]["data"])  # several times faster than numpy.array
    if BATCH == 1:
        return replies([image])[0]
    loop = asyncio.get_running_loop()
    if not waiting:
        loop.call_soon(run_waiting)
    waiting.append((future := loop.create_future(), image))
    return await future


async def asgi(_, receive, send):
    body, more = b"", True
    while more:
        message = await receive()
        body, more = body + message.get("body", b""), message.get("more_body")
    if body:
        reply = await answer(body)
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(reply))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": reply})


async def rsgi(_, protocol):
    protocol.response_bytes(200, [("content-type", "application/json")], await answer(await protocol()))


if "MODEL" in os.environ:
    session = open_session(os.environ["MODEL"])
    gc.freeze()

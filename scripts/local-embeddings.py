#!/usr/bin/env python3
"""Serves all-MiniLM-L6-v2 as an OpenAI-compatible embeddings API on loopback, for the benchmarks.

    pip install onnxruntime 'tokenizers<1' huggingface_hub numpy
    scripts/local-embeddings.py [PORT]
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 256

tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
tokenizer.enable_truncation(MAX_TOKENS)
tokenizer.no_padding()
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"), options)


def embed(text: str) -> list[float]:
    """Returns the mean of the tokens' vectors at length 1, as sentence-transformers does."""
    ids = numpy.array([tokenizer.encode(text).ids])
    inputs = {"input_ids": ids, "attention_mask": numpy.ones_like(ids), "token_type_ids": numpy.zeros_like(ids)}
    mean = session.run(None, inputs)[0][0].mean(axis=0)
    return list(map(float, mean / numpy.linalg.norm(mean)))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
        data = [{"index": i, "embedding": embed(text)} for i, text in enumerate(texts)]
        body = json.dumps({"data": data}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    port = int(sys.argv[1]) if len(sys.argv) > 1 else 8091
    HTTPServer(("127.0.0.1", port), Handler).serve_forever()

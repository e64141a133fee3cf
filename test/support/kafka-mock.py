"""librdkafka's mock cluster, with a loopback port on which a test calls the cluster's `rd_kafka_mock_*` functions."""
import ctypes
import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

library = ctypes.CDLL(f"{sys.prefix}/lib/librdkafka.{'dylib' if sys.platform == 'darwin' else 'so.1'}")
library.rd_kafka_new.restype = library.rd_kafka_mock_cluster_new.restype = ctypes.c_void_p
library.rd_kafka_mock_cluster_bootstraps.restype = ctypes.c_char_p
handle = ctypes.c_void_p(library.rd_kafka_new(0, None, ctypes.create_string_buffer(512), ctypes.c_size_t(512)))
cluster = ctypes.c_void_p(library.rd_kafka_mock_cluster_new(handle, int(sys.argv[1])))


class Control(BaseHTTPRequestHandler):
    def do_POST(self):
        name, *values = json.loads(self.rfile.read(int(self.headers["content-length"])))
        arguments = [value.encode() if isinstance(value, str) else ctypes.c_long(value) for value in values]
        getattr(library, f"rd_kafka_mock_{name}")(cluster, *arguments)
        self.send_response(204)
        self.end_headers()


server = HTTPServer(("127.0.0.1", 0), Control)
print(f"brokers {library.rd_kafka_mock_cluster_bootstraps(cluster).decode()} control {server.server_port}", flush=True)
server.serve_forever()
